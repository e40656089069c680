// A line chart as self-contained SVG: it uses no style sheet, so a saved file looks like the chart on the page.
import { scaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import { formatCount, formatPercent } from "../lib/format";
import { getThemeColor } from "../lib/theme";

const MARGIN = { top: 10, right: 20, left: 56 };
const PLOT_HEIGHT = 226;
const AXIS_HEIGHT = 56;
const LINE_HEIGHT = 20;
const LEGEND_COLUMN_WIDTH = 200;
const TICK_SPACING_PX = 90;
/** Series also differ in dash pattern, for readers who cannot distinguish their colors. */
const DASH_PATTERNS = [undefined, "8 4", "2 3", "10 3 2 3"];

type Values = (number | null)[];

export interface Series {
  name: string;
  color: string;
  values: Values;
  band?: { low: Values; high: Values };
}

export interface ChartData {
  title: string;
  xLabel: string;
  xValues: number[];
  series: Series[];
  /** The values are fractions of 1 instead of counts. */
  isPercentage?: boolean;
}

export const createXScale = ({ xValues }: ChartData, width: number) =>
  scaleLinear([0, Math.max(xValues.at(-1) ?? 0, 1)], [MARGIN.left, width - MARGIN.right]);

function createYScale({ series, isPercentage }: ChartData) {
  const maxValue = Math.max(...series.flatMap(({ values, band }) => [...values, ...(band?.high ?? [])]).map(Number));
  const maxY = isPercentage ? Math.min(1, maxValue || 1) : Math.max(maxValue, 1);
  return scaleLinear([0, maxY], [MARGIN.top + PLOT_HEIGHT, MARGIN.top])
    .nice(5)
    .clamp(true);
}

interface Props {
  data: ChartData;
  width: number;
  /** The index in `xValues` whose values the legend shows. */
  cursorIndex?: number;
  /** Lines of text below the legend. */
  captions?: string[];
}

export function ChartSvg({ data, width, cursorIndex, captions = [] }: Props) {
  const { xValues, series, isPercentage } = data;
  const [x, y] = [createXScale(data, width), createYScale(data)];
  const formatY = isPercentage ? formatPercent : formatCount;
  const cursorX = xValues[cursorIndex ?? -1];
  const plotBottom = MARGIN.top + PLOT_HEIGHT;
  const columnCount = Math.max(1, Math.floor((width - MARGIN.left) / LEGEND_COLUMN_WIDTH));
  const getLegendY = (row: number) => plotBottom + AXIS_HEIGHT + row * LINE_HEIGHT;
  const legendRowCount = Math.ceil(series.length / columnCount);
  const height = getLegendY(legendRowCount + captions.length) - LINE_HEIGHT / 2;

  const getX = (_: unknown, index: number) => x(xValues[index] ?? 0);
  const getY = (value?: number | null) => y(value ?? 0);
  const isDefined = (value: number | null) => value !== null;
  const buildLinePath = line(getX, getY).defined((value) => isDefined(value ?? null));
  const buildBandPath = ({ low, high }: NonNullable<Series["band"]>) =>
    area<number | null>(getX, getY, (_, index) => getY(high[index])).defined(isDefined)(low);

  return (
    <svg
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      role="img"
      font-family="system-ui, sans-serif"
      font-size="12"
      fill={getThemeColor("muted")}
    >
      <title>{data.title}</title>
      <rect width={width} height={height} fill={getThemeColor("surface")} />
      {y
        .ticks(5)
        .filter((tick) => isPercentage || Number.isInteger(tick))
        .map((tick) => (
          <g key={tick} transform={`translate(${MARGIN.left} ${y(tick)})`}>
            <line x2={width - MARGIN.left - MARGIN.right} stroke={getThemeColor("divider")} />
            <text x="-8" dy="0.35em" text-anchor="end">
              {formatY(tick)}
            </text>
          </g>
        ))}
      <g text-anchor="middle">
        {x
          .ticks(width / TICK_SPACING_PX)
          .filter(Number.isInteger)
          .map((tick) => (
            <text key={tick} x={x(tick)} y={plotBottom + 17}>
              {formatCount(tick)}
            </text>
          ))}
        <text x={(MARGIN.left + width - MARGIN.right) / 2} y={plotBottom + 35}>
          {cursorX === undefined ? data.xLabel : `${data.xLabel}: ${formatCount(cursorX)}`}
        </text>
      </g>
      {cursorX !== undefined && (
        <line x1={x(cursorX)} x2={x(cursorX)} y1={MARGIN.top} y2={plotBottom} stroke={getThemeColor("border")} />
      )}
      {series.map(({ name, color, values, band }, index) => {
        const stroke = {
          stroke: getThemeColor(color),
          "stroke-width": 2,
          "stroke-dasharray": DASH_PATTERNS[index % DASH_PATTERNS.length],
        };
        const legendX = MARGIN.left + (index % columnCount) * LEGEND_COLUMN_WIDTH;
        const cursorValue = values[cursorIndex ?? -1];
        return (
          <g key={index} class="series">
            {band && <path d={buildBandPath(band) ?? ""} fill={stroke.stroke} fill-opacity="0.12" />}
            <path d={buildLinePath(values) ?? ""} fill="none" {...stroke} />
            <g transform={`translate(${legendX} ${getLegendY(Math.floor(index / columnCount))})`}>
              <line x2="20" {...stroke} />
              <text x="26" dy="0.35em" fill={getThemeColor("text")}>
                {cursorValue == null ? name : `${name}: ${formatY(cursorValue)}`}
              </text>
            </g>
          </g>
        );
      })}
      {captions.map((caption, index) => (
        <text key={index} x={MARGIN.left} y={getLegendY(legendRowCount + index)} dy="0.35em">
          {caption}
        </text>
      ))}
    </svg>
  );
}
