// The slope or the mesh that a scene stands on.
import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, MeshLambertMaterial } from "three";

import type { Scene } from "../gen/rigcast/v1/scene_pb";
import type { Figure } from "./figure";
import { floatsOf } from "./motion";

export class Ground {
  readonly mesh = new Mesh(
    new BufferGeometry(),
    new MeshLambertMaterial({ color: "#4a505b", flatShading: true, side: DoubleSide }),
  );
  private scene: Scene | undefined;

  /** Goes under the target. Without a scene, or a ground in it, it is hidden. */
  show(scene: Scene | undefined, target: Figure): void {
    const { mesh } = this;
    mesh.visible = mesh.receiveShadow = scene !== undefined && scene.ground.length > 0;
    mesh.position.copy(target.root.position);
    mesh.scale.copy(target.root.scale);
    if (scene === undefined || scene === this.scene) return;
    this.scene = scene;
    mesh.geometry.dispose();
    mesh.geometry = new BufferGeometry().setAttribute(
      "position",
      new BufferAttribute(floatsOf(scene.ground), 3),
    );
    mesh.geometry.computeVertexNormals();
  }
}
