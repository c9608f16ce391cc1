// Simple solids, listed afresh for each picture and drawn in one call a kind.
import {
  type BufferGeometry,
  Color,
  CylinderGeometry,
  Group,
  InstancedMesh,
  LatheGeometry,
  type Material,
  Matrix4,
  MeshBasicMaterial,
  MeshLambertMaterial,
  Quaternion,
  SphereGeometry,
  Vector2,
  Vector3,
} from "three";

const UP = new Vector3(0, 1, 0);
const UNTURNED = new Quaternion();
const matrix = new Matrix4();
const turn = new Quaternion();
const scale = new Vector3();

class Solids {
  private mesh: InstancedMesh;

  constructor(
    private readonly parent: Group,
    geometry: BufferGeometry,
    material: Material,
    private readonly shadow = false,
  ) {
    this.mesh = this.allocate(geometry, material, 256);
    this.clear();
  }

  clear(): void {
    this.mesh.count = 0;
    this.mesh.visible = false;
  }

  add(at: Vector3, turned: Quaternion, size: Vector3, colour: Color): void {
    if (this.mesh.count === this.mesh.instanceMatrix.count) this.grow();
    const { mesh } = this;
    mesh.setMatrixAt(mesh.count, matrix.compose(at, turned, size));
    mesh.setColorAt(mesh.count++, colour);
    mesh.visible = mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }

  /** For a solid that runs from the origin to 1 along Y. */
  addBetween(from: Vector3, to: Vector3, radius: number, colour: Color): void {
    const length = scale.subVectors(to, from).length();
    if (length === 0) return;
    this.add(from, turn.setFromUnitVectors(UP, scale.normalize()), scale.set(radius, length, radius), colour);
  }

  private allocate(geometry: BufferGeometry, material: Material | Material[], room: number): InstancedMesh {
    const mesh = new InstancedMesh(geometry, material, room);
    mesh.setColorAt(0, new Color());
    mesh.frustumCulled = false;
    mesh.castShadow = this.shadow;
    this.parent.add(mesh);
    return mesh;
  }

  private grow(): void {
    const full = this.mesh;
    this.mesh = this.allocate(full.geometry, full.material, full.count * 2);
    this.mesh.count = full.count;
    this.mesh.instanceMatrix.array.set(full.instanceMatrix.array);
    this.mesh.instanceColor?.array.set(full.instanceColor?.array ?? []);
    full.removeFromParent().dispose();
  }
}

const BONE = new LatheGeometry([new Vector2(0, 0), new Vector2(1, 0.18), new Vector2(0.12, 1)], 4);
const ROD = new CylinderGeometry(1, 1, 1, 5, 1, true).translate(0, 0.5, 0);
const BALL = new SphereGeometry(1, 10, 6);
const BUBBLE = new SphereGeometry(1, 20, 12);

export class Sketch {
  readonly group = new Group();
  private readonly lit = new MeshLambertMaterial({ flatShading: true });
  private readonly flat = new MeshBasicMaterial();
  private readonly glass = new MeshLambertMaterial({ transparent: true, opacity: 0.3, depthWrite: false });
  private readonly bones = new Solids(this.group, BONE, this.lit, true);
  private readonly rods = new Solids(this.group, ROD, this.flat);
  private readonly balls = new Solids(this.group, BALL, this.flat);
  private readonly bubbles = new Solids(this.group, BUBBLE, this.glass);

  clear(): void {
    for (const solids of [this.bones, this.rods, this.balls, this.bubbles]) solids.clear();
  }

  bone(from: Vector3, to: Vector3, radius: number, colour: Color): void {
    this.bones.addBetween(from, to, radius, colour);
  }

  rod(from: Vector3, to: Vector3, radius: number, colour: Color): void {
    this.rods.addBetween(from, to, radius, colour);
  }

  ball(at: Vector3, radius: number, colour: Color): void {
    this.balls.add(at, UNTURNED, scale.setScalar(radius), colour);
  }

  bubble(at: Vector3, turned: Quaternion, radii: Vector3, colour: Color): void {
    this.bubbles.add(at, turned, radii, colour);
  }
}
