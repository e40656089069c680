import type { NodeSummary } from "../api/types";
import type { NetworkRenderer } from "./renderer";

const KEY_PAN_PX = 60;
const CLICK_TOLERANCE_PX = 5;
export const ZOOM_STEP = 1.4;

interface Point {
  x: number;
  y: number;
}

export interface Hover extends Point {
  node: NodeSummary;
}

interface Listeners {
  onHover: (hover?: Hover) => void;
  onOpen: (id: string) => void;
}

const getDistance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Pans and zooms `renderer` with the mouse, touch and the keyboard, until `signal` aborts. */
export function attachGestures(
  viewport: HTMLElement,
  renderer: NetworkRenderer,
  signal: AbortSignal,
  listeners: Listeners,
) {
  const activePointers = new Map<number, Point>();
  let dragDistance = 0;
  // The layout may move under a stationary pointer, so a click opens the node that the tooltip shows.
  let hoveredNode: NodeSummary | undefined;
  let pressedNode: NodeSummary | undefined;
  const setHover = (hover?: Hover) => {
    hoveredNode = hover?.node;
    listeners.onHover(hover);
  };
  const addListener = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    listener: (event: HTMLElementEventMap[Name]) => void,
  ) => viewport.addEventListener(name, listener, { signal, passive: false });
  const getPoint = (event: MouseEvent) => {
    const { left, top } = viewport.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  addListener("pointerdown", (event) => {
    viewport.setPointerCapture(event.pointerId);
    const point = getPoint(event);
    activePointers.set(event.pointerId, point);
    dragDistance = 0;
    pressedNode = hoveredNode ?? renderer.findNode(point.x, point.y);
    setHover();
  });
  addListener("pointermove", (event) => {
    const point = getPoint(event);
    const previous = activePointers.get(event.pointerId);
    if (!previous) {
      const node = renderer.findNode(point.x, point.y);
      setHover(node && { node, ...point });
      return;
    }
    const pivot = activePointers.values().find((other) => other !== previous);
    if (pivot) renderer.zoomView(getDistance(point, pivot) / (getDistance(previous, pivot) || 1), pivot.x, pivot.y);
    else renderer.panView(point.x - previous.x, point.y - previous.y);
    dragDistance += getDistance(point, previous);
    activePointers.set(event.pointerId, point);
  });
  addListener("lostpointercapture", (event) => activePointers.delete(event.pointerId));
  addListener("pointerleave", () => setHover());
  addListener("click", () => {
    if (pressedNode && dragDistance < CLICK_TOLERANCE_PX) listeners.onOpen(pressedNode.id);
  });
  addListener("wheel", (event) => {
    // Without focus or Ctrl, the wheel scrolls the page.
    if (!event.ctrlKey && document.activeElement !== viewport) return;
    event.preventDefault();
    const { x, y } = getPoint(event);
    renderer.zoomView(ZOOM_STEP ** -Math.max(-1, Math.min(1, event.deltaY / 100)), x, y);
  });

  const keyHandlers: Record<string, (() => void) | undefined> = {
    ArrowLeft: () => renderer.panView(KEY_PAN_PX, 0),
    ArrowRight: () => renderer.panView(-KEY_PAN_PX, 0),
    ArrowUp: () => renderer.panView(0, KEY_PAN_PX),
    ArrowDown: () => renderer.panView(0, -KEY_PAN_PX),
    "+": () => renderer.zoomView(ZOOM_STEP),
    "=": () => renderer.zoomView(ZOOM_STEP),
    "-": () => renderer.zoomView(1 / ZOOM_STEP),
    "0": () => renderer.fitView(),
  };
  addListener("keydown", (event) => {
    const handleKey = keyHandlers[event.key];
    if (!handleKey || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    handleKey();
  });
}
