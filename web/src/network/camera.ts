const MARGIN_PX = 24;
const MIN_SCALE = 0.02;
const MAX_SCALE = 12;
const MAX_FIT_SCALE = 2.5;

function getExtent(positions: Float32Array, axis: number): [number, number] {
  const values = positions.filter((_, index) => index % 2 === axis);
  return [Math.min(...values), Math.max(...values)];
}

/** Maps layout coordinates to canvas coordinates: canvas = layout * scale + (x, y). */
export class Camera {
  scale = 1;
  x = 0;
  y = 0;
  /** Keeps the whole network in view until the user pans or zooms. */
  isAutoFitting = true;

  fitPositions(positions: Float32Array, width: number, height: number) {
    if (positions.length === 0) return;
    const [left, right] = getExtent(positions, 0);
    const [top, bottom] = getExtent(positions, 1);
    const fitScale = Math.min((width - 2 * MARGIN_PX) / (right - left), (height - 2 * MARGIN_PX) / (bottom - top));
    this.scale = Math.max(MIN_SCALE, Math.min(MAX_FIT_SCALE, fitScale));
    this.x = (width - (left + right) * this.scale) / 2;
    this.y = (height - (top + bottom) * this.scale) / 2;
  }

  panView(deltaX: number, deltaY: number) {
    this.isAutoFitting = false;
    this.x += deltaX;
    this.y += deltaY;
  }

  /** Zooms around the canvas point (x, y). */
  zoomView(factor: number, x: number, y: number) {
    const scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, this.scale * factor));
    this.panView((this.x - x) * (scale / this.scale - 1), (this.y - y) * (scale / this.scale - 1));
    this.scale = scale;
  }

  projectPositions(positions: Float32Array) {
    return positions.map((value, index) => value * this.scale + (index % 2 ? this.y : this.x));
  }
}
