import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useDarkScheme } from "../lib/theme";
import { Button } from "./button";
import { ChartSvg, createXScale, type ChartData } from "./chart-svg";
import { startDownload } from "./download";

const SAVED_WIDTH = 800;

interface Props extends ChartData {
  /** The name of the saved file, without its extension. */
  fileName: string;
  /** Says in the saved file what the chart is about. */
  caption: string;
}

function saveChart({ fileName, caption, ...data }: Props) {
  const container = document.createDocumentFragment();
  render(<ChartSvg data={data} width={SAVED_WIDTH} captions={[data.title, caption]} />, container);
  const svg = new XMLSerializer().serializeToString(container);
  startDownload(`data:image/svg+xml,${encodeURIComponent(svg)}`, `${fileName}.svg`);
}

export function Chart(props: Props) {
  const container = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [cursorIndex, setCursorIndex] = useState<number>();
  useDarkScheme();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (container.current) observer.observe(container.current);
    return () => observer.disconnect();
  }, []);
  const moveCursor = (event: PointerEvent) => {
    const offset = event.clientX - (container.current?.getBoundingClientRect().left ?? 0);
    const xValue = createXScale(props, width).clamp(true).invert(offset);
    setCursorIndex(props.xValues.findLastIndex((value) => value <= xValue));
  };
  return (
    <div class="chart">
      <div ref={container} onPointerMove={moveCursor} onPointerLeave={() => setCursorIndex(undefined)}>
        {width > 0 && <ChartSvg data={props} width={width} cursorIndex={cursorIndex} />}
      </div>
      <Button variant="subtle" icon="download" onClick={() => saveChart(props)}>
        Save as SVG
      </Button>
    </div>
  );
}
