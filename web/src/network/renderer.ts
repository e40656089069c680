import type { NodeSummary } from "../api/types";
import { getThemeColor } from "../lib/theme";
import { Camera } from "./camera";
import { packDrawing, type Drawing } from "./drawing";
import type { LayoutReply, LayoutRequest } from "./layout.worker";
import type { PaintRequest } from "./paint.worker";

const HIT_RADIUS_PX = 12;
const REPAINT_DEBOUNCE_MS = 120;

type Transform = Pick<Camera, "x" | "y" | "scale">;

/** Draws a network on a canvas. Workers compute the layout and paint; the main thread only transforms bitmaps. */
export class NetworkRenderer {
  private readonly canvas: HTMLCanvasElement;
  private readonly camera = new Camera();
  private readonly layoutWorker = new Worker("layout.js");
  private readonly paintWorker = new Worker("paint.js");
  private readonly resizeObserver = new ResizeObserver(() => this.requestPaint());
  private drawing = packDrawing({ nodes: [], styles: [], edges: [] });
  /** Replaces `drawing` when the layout worker returns its positions. */
  private pendingDrawing = this.drawing;
  private positions: Float32Array = new Float32Array();
  private version = 0;
  private isDirty = false;
  private gestureTimer?: ReturnType<typeof setTimeout>;
  /** The camera transforms of the bitmap on the canvas, and of the bitmap being painted. */
  private paintedTransform: Transform = { x: 0, y: 0, scale: 1 };
  private pendingTransform?: Transform;

  constructor(canvas: HTMLCanvasElement, onLayout: (isConverged: boolean) => void) {
    this.canvas = canvas;
    this.resizeObserver.observe(canvas);
    this.paintWorker.onmessage = ({ data }: MessageEvent<ImageBitmap>) => this.showBitmap(data);
    this.layoutWorker.onmessage = ({ data }: MessageEvent<LayoutReply>) => {
      if (data.version !== this.version) return;
      this.drawing = this.pendingDrawing;
      this.positions = data.positions;
      onLayout(data.isConverged);
      this.requestPaint();
    };
  }

  setDrawing(drawing: Drawing) {
    this.pendingDrawing = packDrawing(drawing);
    const ids = drawing.nodes.map((node) => node.id);
    this.layoutWorker.postMessage({ version: ++this.version, ids, edges: drawing.edges } satisfies LayoutRequest);
  }

  requestPaint() {
    this.isDirty = true;
    if (this.pendingTransform || this.gestureTimer) return;
    const { camera, positions, drawing } = this;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    // An empty bitmap would be stretched over the canvas when it gets a size.
    if (width === 0 || height === 0) return;
    if (camera.isAutoFitting) camera.fitPositions(positions, width, height);
    this.isDirty = false;
    this.pendingTransform = { x: camera.x, y: camera.y, scale: camera.scale };
    this.paintWorker.postMessage({
      width,
      height,
      pixelRatio: devicePixelRatio,
      points: camera.projectPositions(positions),
      edgeEndpoints: drawing.edgeEndpoints,
      edgeColor: getThemeColor("edge"),
      layers: drawing.layers.map((layer) => ({ ...layer, color: getThemeColor(layer.color) })),
      scale: camera.scale,
    } satisfies PaintRequest);
  }

  panView(deltaX: number, deltaY: number) {
    this.camera.panView(deltaX, deltaY);
    this.handleCameraMove();
  }

  zoomView(factor: number, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    this.camera.zoomView(factor, x, y);
    this.handleCameraMove();
  }

  fitView() {
    this.camera.isAutoFitting = true;
    this.requestPaint();
  }

  /** Returns the nearest node within HIT_RADIUS_PX of the canvas point (x, y). */
  findNode(x: number, y: number) {
    const points = this.camera.projectPositions(this.positions);
    let nearest: NodeSummary | undefined;
    let minDistance = HIT_RADIUS_PX;
    this.drawing.nodes.forEach((node, index) => {
      const distance = Math.hypot((points[2 * index] ?? 0) - x, (points[2 * index + 1] ?? 0) - y);
      if (distance < minDistance) [nearest, minDistance] = [node, distance];
    });
    return nearest;
  }

  releaseResources() {
    this.layoutWorker.terminate();
    this.paintWorker.terminate();
    this.resizeObserver.disconnect();
    clearTimeout(this.gestureTimer);
  }

  private showBitmap(bitmap: ImageBitmap) {
    // Setting the size also clears the canvas.
    this.canvas.width = bitmap.width;
    this.canvas.height = bitmap.height;
    this.canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    this.paintedTransform = this.pendingTransform ?? this.paintedTransform;
    this.pendingTransform = undefined;
    this.transformCanvas();
    if (this.isDirty) this.requestPaint();
  }

  /** Moves and scales the painted bitmap with CSS, at a cost that does not depend on the node count. */
  private transformCanvas() {
    const { camera, paintedTransform: painted } = this;
    const ratio = camera.scale / painted.scale;
    const [x, y] = [camera.x - painted.x * ratio, camera.y - painted.y * ratio];
    this.canvas.style.transform = `translate(${x}px, ${y}px) scale(${ratio})`;
  }

  private handleCameraMove() {
    this.transformCanvas();
    clearTimeout(this.gestureTimer);
    this.gestureTimer = setTimeout(() => {
      this.gestureTimer = undefined;
      this.requestPaint();
    }, REPAINT_DEBOUNCE_MS);
  }
}
