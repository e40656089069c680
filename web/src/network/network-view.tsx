import { useEffect, useRef, useState } from "preact/hooks";
import { formatQuantity } from "../lib/format";
import { useDarkScheme } from "../lib/theme";
import { Button } from "../ui/button";
import type { Drawing } from "./drawing";
import { attachGestures, ZOOM_STEP, type Hover } from "./gestures";
import { NetworkRenderer } from "./renderer";

function Tooltip({ hover: { node, x, y }, viewportWidth }: { hover: Hover; viewportWidth: number }) {
  const offset = x < viewportWidth / 2 ? { left: `${x + 12}px` } : { right: `${viewportWidth - x + 12}px` };
  return (
    <div class="tooltip" style={{ top: `${y}px`, ...offset }}>
      {node.title || node.id}
    </div>
  );
}

interface Props {
  /** The layout restarts whenever this is a new object. */
  drawing: Drawing;
  /** Must keep its identity between renders. */
  onOpen: (id: string) => void;
  isTall?: boolean;
}

export function NetworkView({ drawing, onOpen, isTall }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [renderer, setRenderer] = useState<NetworkRenderer>();
  const [hover, setHover] = useState<Hover>();
  const [isConverged, setConverged] = useState(false);
  const isDark = useDarkScheme();

  useEffect(() => {
    if (!viewport.current || !canvas.current) return;
    const newRenderer = new NetworkRenderer(canvas.current, setConverged);
    const controller = new AbortController();
    attachGestures(viewport.current, newRenderer, controller.signal, { onHover: setHover, onOpen });
    setRenderer(newRenderer);
    return () => {
      controller.abort();
      newRenderer.releaseResources();
    };
  }, [onOpen]);
  useEffect(() => renderer?.setDrawing(drawing), [renderer, drawing]);
  useEffect(() => renderer?.requestPaint(), [renderer, isDark]);

  return (
    <div class={isTall ? "network tall" : "network"}>
      <div
        ref={viewport}
        class={hover ? "viewport hovering" : "viewport"}
        tabIndex={0}
        role="img"
        aria-busy={!isConverged}
        aria-label={`A network of ${formatQuantity(drawing.nodes.length, "node")}. Arrow keys move it; plus and minus zoom.`}
      >
        <canvas ref={canvas} />
      </div>
      {hover && <Tooltip hover={hover} viewportWidth={viewport.current?.clientWidth ?? 0} />}
      <div class="toolbar">
        <Button isRepeatable icon="plus" label="Zoom in" onClick={() => renderer?.zoomView(ZOOM_STEP)} />
        <Button isRepeatable icon="minus" label="Zoom out" onClick={() => renderer?.zoomView(1 / ZOOM_STEP)} />
        <Button icon="fit" label="Show everything" onClick={() => renderer?.fitView()} />
      </div>
    </div>
  );
}
