// Moves the camera: by hand, to frame something, and along with the character.
import { type Box3, MathUtils, type PerspectiveCamera, Spherical, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import type { Stage } from "./stage";

const MARGIN = 1.3;

export class Orbit {
  readonly controls: OrbitControls;
  private readonly camera: PerspectiveCamera;
  private anchor = new Vector3();

  constructor(stage: Stage) {
    this.camera = stage.camera;
    this.camera.position.set(1.3, 0.9, 4.5);
    this.controls = new OrbitControls(this.camera, stage.canvas);
    this.controls.addEventListener("change", () => {
      const distance = this.controls.getDistance();
      this.camera.near = distance / 50;
      this.camera.far = distance * 500;
      this.camera.updateProjectionMatrix();
      stage.redraw();
    });
  }

  /** Fills the view with a box, from the same direction. */
  frame(box: Box3): void {
    const { camera, controls } = this;
    const size = box.getSize(new Vector3());
    const across = Math.hypot(size.x, size.z);
    const half = Math.max(size.y * MARGIN, across / camera.aspect) / 2;
    const distance = half / Math.tan(MathUtils.degToRad(camera.fov / 2)) + across / 4;
    const back = camera.position.clone().sub(controls.target).setLength(distance);
    camera.position.copy(box.getCenter(controls.target)).add(back);
    controls.update();
  }

  /** Notes where the character is and, with `along`, moves as far as it has. */
  track(anchor: Vector3, along: boolean): void {
    const moved = anchor.clone().sub(this.anchor);
    this.anchor = anchor;
    if (!along) return;
    this.camera.position.add(moved);
    this.controls.target.add(moved);
    this.controls.update();
  }

  /** Degrees round and up, and a factor on the distance. */
  nudge(round: number, up: number, zoom = 1): void {
    const { camera, controls } = this;
    const from = new Spherical().setFromVector3(camera.position.clone().sub(controls.target));
    from.set(from.radius * zoom, from.phi - MathUtils.degToRad(up), from.theta + MathUtils.degToRad(round));
    camera.position.setFromSpherical(from.makeSafe()).add(controls.target);
    controls.update();
  }
}
