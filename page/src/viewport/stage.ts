// The canvas. It is drawn only when something has changed.
import { PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";

import { BACKDROP, Floor, lights } from "./floor";

export class Stage {
  readonly world = new Scene();
  /** Drawn over the world, whatever stands in front. */
  readonly overlay = new Scene();
  readonly camera = new PerspectiveCamera(30);
  readonly floor = new Floor();
  private readonly renderer: WebGLRenderer;
  private pending = false;

  /** Throws where the browser has no WebGL 2. */
  constructor(readonly canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.autoClear = false;
    this.renderer.shadowMap.enabled = true;
    this.world.add(this.floor.group);
    this.overlay.add(...lights());
    this.resize();
    new ResizeObserver(() => {
      this.resize();
      // Resizing blanks the canvas, so it cannot wait for the next frame.
      this.draw();
    }).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.redraw());
  }

  /** In pixels of the canvas. A point behind the camera is at no distance from any other. */
  onScreen(point: Vector3): Vector3 {
    const { x, y, z } = point.clone().project(this.camera);
    const { clientWidth, clientHeight } = this.canvas;
    return new Vector3(((1 + x) * clientWidth) / 2, ((1 - y) * clientHeight) / 2, Math.abs(z) > 1 ? NaN : 0);
  }

  redraw(): void {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.draw();
    });
  }

  private resize(): void {
    const [width, height] = [Math.max(this.canvas.clientWidth, 1), Math.max(this.canvas.clientHeight, 1)];
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
  }

  private draw(): void {
    const { renderer } = this;
    renderer.setClearColor(BACKDROP);
    renderer.clear();
    renderer.render(this.world, this.camera);
    renderer.clearDepth();
    renderer.render(this.overlay, this.camera);
  }
}
