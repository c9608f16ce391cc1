// One character in the scene: its joints, and the mesh that hangs on them.
import {
  Bone,
  Box3,
  Group,
  Matrix4,
  type Mesh,
  MeshPhongMaterial,
  Skeleton,
  SkinnedMesh,
  Vector3,
} from "three";

import type { Character } from "../gen/rigcast/v1/scene_pb";
import type { Part } from "./meshes";
import { lineage, type Local, Motion, restOf } from "./motion";

/** A skeleton whose rest is further than this share of its size from the floor was not built on it. */
const OFF_FLOOR = 0.2;
const MOST_PROP_BONES = 4;

/** A bone to draw, from a joint to a child. */
interface Link {
  parent: number;
  child: number;
  /** It does not hang from the pelvis, as IK controls do not. */
  aside: boolean;
}

export class Figure {
  /** Model space. Its transform places the figure on the stage. */
  readonly root = new Group();
  /** The one material of a tinted figure, or of a ghost. */
  readonly clay = new MeshPhongMaterial({ specular: 0x181818, shininess: 24 });
  readonly joints: Bone[];
  character!: Character;
  motion!: Motion;
  links: Link[] = [];
  /** Ends of bones for the last joints that the clip turns, such as a head, each in its joint's own space. */
  tips = new Map<number, Vector3>();
  /** Whether its mesh is more than a prop or two. */
  hasBody = false;
  /** Around the figure at rest, in model space. */
  readonly restBounds = new Box3();
  /** The longest side of the box around its joints at rest. */
  size = 1;
  /** The height that it stands on when it is not moving. */
  restFloor = 0;
  /** The pelvis at rest, and its height above that floor. */
  restHips = new Vector3();
  hipHeight = 1;

  private readonly fileWorld = new Group();
  private readonly worn: { mesh: Mesh; part: Part }[];

  constructor(
    character: Character,
    readonly parts: readonly Part[],
  ) {
    const parents = character.skeleton?.parents ?? [];
    this.joints = parents.map(() => new Bone());
    this.joints.forEach((joint, index) => this.holder(parents[index] ?? -1).add(joint));
    this.fileWorld.matrixAutoUpdate = false;
    this.root.add(this.fileWorld);
    this.worn = parts.map((part) => ({ mesh: this.wear(part), part }));
    this.play(character);
  }

  /** Whether it can play a character without being built again. */
  fits(character: Character, parts: readonly Part[]): boolean {
    return (
      parts === this.parts && String(character.skeleton?.parents) === String(this.character.skeleton?.parents)
    );
  }

  play(character: Character): void {
    this.character = character;
    this.motion = new Motion(character);
    this.fileWorld.matrix.fromArray(character.toModel);
    this.links = linksOf(character);
    this.hasBody = bonesBearing(character, this.parts) > MOST_PROP_BONES;
    this.measure();
  }

  /** Sets every joint, and brings world positions up to date. */
  pose(place: (joint: number, into: Local) => void): void {
    this.joints.forEach((joint, index) => place(index, joint));
    this.root.updateMatrixWorld(true);
  }

  /** Sets morph targets as at a frame, or else to nothing. */
  morph(frame: number | undefined): void {
    for (const { mesh } of this.worn) {
      const { morphTargetDictionary: names = {}, morphTargetInfluences: weights = [] } = mesh;
      for (const [name, index] of Object.entries(names)) {
        weights[index] = frame === undefined ? 0 : this.motion.morphWeight(name, frame);
      }
    }
  }

  dress(how: "bare" | "own" | "clay", hidden?: ReadonlySet<string>): void {
    for (const { mesh, part } of this.worn) {
      mesh.visible = how !== "bare" && !hidden?.has(part.name);
      mesh.material = how === "clay" ? this.clay : part.material;
      mesh.castShadow = !this.clay.transparent;
    }
  }

  /** Where a joint, or a point in its own space, is on the stage. */
  positionOf(joint: number, within = new Vector3()): Vector3 {
    return within.clone().applyMatrix4(this.holder(joint).matrixWorld);
  }

  nameOf(joint: number): string {
    return this.character.skeleton?.joints[joint] ?? "";
  }

  dispose(): void {
    this.root.removeFromParent();
    this.clay.dispose();
    for (const { mesh } of this.worn) if (mesh instanceof SkinnedMesh) mesh.skeleton.dispose();
  }

  private holder(joint: number): Bone | Group {
    return this.joints[joint] ?? this.fileWorld;
  }

  private wear({ mesh: pattern, anchor, skin }: Part): Mesh {
    const mesh = pattern.clone(false);
    mesh.matrixAutoUpdate = false;
    mesh.matrix.copy(anchor.toJoint);
    // Its bounds are those of the bind pose, which the motion leaves behind.
    mesh.frustumCulled = false;
    if (mesh instanceof SkinnedMesh) {
      const bones = skin.map(({ joint }) => this.holder(joint) as Bone);
      const inverses = skin.map(({ toJoint }) => toJoint);
      mesh.bind(new Skeleton(bones, inverses), new Matrix4());
    }
    this.holder(anchor.joint).add(mesh);
    return mesh;
  }

  /** Each carries on from the bone before, which would take a toe through the floor. */
  private findTips(): Map<number, Vector3> {
    const parents = new Set(this.links.map(({ parent }) => parent));
    const inFoot = (joint: number) =>
      lineage(this.character, joint).some((at) => this.character.feet.includes(at));
    const ends = this.links.filter(
      ({ child, aside }) => !aside && !parents.has(child) && this.motion.turns(child) && !inFoot(child),
    );
    return new Map(
      ends.map(({ parent, child }) => {
        const onwards = this.positionOf(child)
          .sub(this.positionOf(parent))
          .multiplyScalar(1.2)
          .clampLength(0, this.size / 10);
        return [child, this.holder(child).worldToLocal(onwards.add(this.positionOf(child)))];
      }),
    );
  }

  private measure(): void {
    const { bones, floor, pelvis } = this.character;
    this.root.position.setScalar(0);
    this.root.scale.setScalar(1);
    this.pose((joint, into) => restOf(this.character, joint, into));
    const box = this.restBounds.setFromPoints(bones.map((joint) => this.positionOf(joint)));
    this.size = Math.max(...box.getSize(new Vector3()).toArray()) || 1;
    this.restFloor = Math.abs(box.min.y - floor) > OFF_FLOOR * this.size ? box.min.y : floor;
    this.restHips = this.positionOf(pelvis ?? -1);
    this.hipHeight = Math.max(this.restHips.y - this.restFloor, this.size / 20);

    this.tips = this.findTips();

    // A large head or a long tail reaches well past its last joint.
    const vertex = new Vector3();
    for (const { mesh } of this.worn) {
      for (const index of someVertices(mesh)) {
        box.expandByPoint(mesh.getVertexPosition(index, vertex).applyMatrix4(mesh.matrixWorld));
      }
    }
  }
}

/** A few hundred, spread over the mesh. */
function someVertices(mesh: Mesh): number[] {
  const { count } = mesh.geometry.getAttribute("position");
  const stride = Math.ceil(count / 300) || 1;
  return Array.from({ length: Math.floor(count / stride) }, (_, index) => index * stride);
}

/** How many bones the mesh hangs on, by its skin or in rigid pieces. */
function bonesBearing(character: Character, parts: readonly Part[]): number {
  const anchors = parts.flatMap(({ mesh, anchor, skin }) =>
    skin.length === 0
      ? anchor
      : someVertices(mesh).map(
          (index) => skin[mesh.geometry.getAttribute("skinIndex").getX(index)] ?? anchor,
        ),
  );
  const bones = new Set(character.bones);
  return new Set(
    [...new Set(anchors)].map(({ joint }) => lineage(character, joint).findLast((at) => bones.has(at))),
  ).size;
}

function linksOf(character: Character): Link[] {
  const bones = new Set(character.bones);
  const { pelvis } = character;
  // Joints above the pelvis may stay behind as it travels, and their bones would stretch across the floor.
  const above = new Set(lineage(character, pelvis ?? -1).slice(0, -1));
  return character.bones.flatMap((child) => {
    const line = lineage(character, child);
    const parent = line.findLast((other) => other !== child && bones.has(other));
    if (parent === undefined || above.has(parent)) return [];
    return { parent, child, aside: pelvis !== undefined && !line.includes(pelvis) };
  });
}
