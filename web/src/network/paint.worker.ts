// Paints the network off the main thread: thousands of lines take longer than a frame.
import type { NodeStyle } from "./drawing";

export interface PaintRequest {
  /** In CSS pixels, as are the points. */
  width: number;
  height: number;
  pixelRatio: number;
  /** Interleaved x and y coordinates. */
  points: Float32Array;
  /** Two node indices per edge. */
  edgeEndpoints: Uint32Array;
  edgeColor: string;
  /** Painted in order, so the last layer is on top. */
  layers: (NodeStyle & { nodeIndices: Uint32Array })[];
  scale: number;
}

type Context = OffscreenCanvasRenderingContext2D;

/** Rasterizers slow down sharply on long paths. */
const ENDPOINTS_PER_PATH = 128;

function paintEdges(context: Context, { edgeEndpoints, points, edgeColor }: PaintRequest) {
  context.strokeStyle = edgeColor;
  context.globalAlpha = Math.max(0.16, Math.min(0.7, 20 / Math.sqrt(edgeEndpoints.length)));
  for (let offset = 0; offset < edgeEndpoints.length; offset += ENDPOINTS_PER_PATH) {
    context.beginPath();
    edgeEndpoints.subarray(offset, offset + ENDPOINTS_PER_PATH).forEach((node, index) => {
      context[index % 2 ? "lineTo" : "moveTo"](points[2 * node] ?? 0, points[2 * node + 1] ?? 0);
    });
    context.stroke();
  }
  context.globalAlpha = 1;
}

function paintNodes(context: Context, { layers, points, scale }: PaintRequest) {
  const radiusFactor = Math.max(0.5, Math.min(2, Math.sqrt(scale) * 1.15));
  for (const { color, radius, isHollow, nodeIndices } of layers) {
    context.fillStyle = context.strokeStyle = color;
    for (const node of nodeIndices) {
      context.beginPath();
      context.arc(points[2 * node] ?? 0, points[2 * node + 1] ?? 0, radius * radiusFactor, 0, 2 * Math.PI);
      if (isHollow) context.stroke();
      else context.fill();
    }
  }
}

onmessage = ({ data: request }: MessageEvent<PaintRequest>) => {
  const { width, height, pixelRatio } = request;
  const canvas = new OffscreenCanvas(Math.ceil(width * pixelRatio) || 1, Math.ceil(height * pixelRatio) || 1);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(pixelRatio, pixelRatio);
  // One device pixel is drawn as a hairline, which is much faster than any wider line.
  context.lineWidth = 1 / pixelRatio;
  paintEdges(context, request);
  paintNodes(context, request);
  const bitmap = canvas.transferToImageBitmap();
  postMessage(bitmap, { transfer: [bitmap] });
};
