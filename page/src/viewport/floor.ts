// The floor and the light on it. Both move with the view, so that neither has an edge to reach.
import {
  Color,
  DirectionalLight,
  Group,
  HemisphereLight,
  Mesh,
  PlaneGeometry,
  ShaderMaterial,
  ShadowMaterial,
  Vector3,
} from "three";

export const BACKDROP = new Color("#23262c");

const VERTEX = `
varying vec2 place;
varying vec2 fromCentre;
void main() {
  vec4 world = modelMatrix * vec4(position, 1.0);
  place = world.xz;
  fromCentre = position.xz;
  gl_Position = projectionMatrix * viewMatrix * world;
}`;

const FRAGMENT = `
uniform float cell;
uniform vec3 backdrop;
uniform vec3 ground;
uniform vec3 ink;
varying vec2 place;
varying vec2 fromCentre;

// Lines a pixel wide, which fade where they would crowd.
float lines(float spacing) {
  vec2 cells = place / spacing;
  vec2 pixel = fwidth(cells);
  vec2 near = (1.0 - min(abs(fract(cells - 0.5) - 0.5) / pixel, 1.0)) * (1.0 - smoothstep(0.05, 0.3, pixel));
  return max(near.x, near.y);
}

void main() {
  vec3 colour = mix(ground, ink, max(lines(cell), 0.35 * lines(cell / 4.0)));
  gl_FragColor = vec4(mix(colour, backdrop, smoothstep(0.05, 1.0, sqrt(length(fromCentre)))), 1.0);
  #include <colorspace_fragment>
}`;

const TO_SUN = new Vector3(0.45, 1, 0.6).normalize();

export function lights(): [HemisphereLight, DirectionalLight] {
  const sun = new DirectionalLight(0xfff6ea, 2.1);
  sun.position.copy(TO_SUN);
  return [new HemisphereLight(0xe8efff, 0x77706a, 1.5), sun];
}

export class Floor {
  readonly group = new Group();
  private readonly cell = { value: 1 };
  private readonly sun: DirectionalLight;
  private readonly grid: Mesh;
  private readonly shade: Mesh;

  constructor() {
    const square = new PlaneGeometry(2, 2).rotateX(-Math.PI / 2);
    const uniforms = {
      cell: this.cell,
      backdrop: { value: BACKDROP },
      ground: { value: new Color("#41464f") },
      ink: { value: new Color("#626a78") },
    };
    // Pushed back, so that the shadow and a sole that lies flat both win.
    const behind = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 4 };
    this.grid = new Mesh(
      square,
      new ShaderMaterial({ uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT, ...behind }),
    );
    this.shade = new Mesh(square, new ShadowMaterial({ opacity: 0.4, depthWrite: false }));
    this.shade.receiveShadow = true;
    this.shade.renderOrder = -1;

    const [sky, sun] = lights();
    this.sun = sun;
    sun.castShadow = true;
    sun.shadow.mapSize.setScalar(1024);
    sun.shadow.radius = 2;
    this.group.add(this.grid, this.shade, sky, sun, sun.target);
  }

  /** A scene with a ground of its own may go below the floor. */
  set visible(isShown: boolean) {
    this.grid.visible = this.shade.visible = isShown;
  }

  /** Lays itself under a ball that holds the figures, for a character of the given size. */
  surround(centre: Vector3, radius: number, size: number): void {
    this.cell.value = 10 ** Math.round(Math.log10(size / 1.5));
    this.grid.position.set(centre.x, 0, centre.z);
    this.shade.position.copy(this.grid.position);
    this.grid.scale.setScalar(radius * 8);
    this.shade.scale.setScalar(radius * 2);

    this.sun.target.position.copy(centre);
    this.sun.position.copy(centre).addScaledVector(TO_SUN, radius * 2);
    const { camera } = this.sun.shadow;
    camera.left = camera.bottom = -radius;
    camera.right = camera.top = radius;
    camera.near = 0;
    camera.far = radius * 8;
    camera.updateProjectionMatrix();
  }
}
