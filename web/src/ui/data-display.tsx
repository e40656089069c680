import { Fragment, type ComponentChildren } from "preact";
import { formatCount } from "../lib/format";

export function Stat(props: { name: string; value: string; children?: ComponentChildren; isAccented?: boolean }) {
  return (
    <div class={props.isAccented ? "stat accented" : "stat"} role="group" aria-label={props.name}>
      <span>{props.name}</span>
      <strong>{props.value}</strong>
      {props.children && <small>{props.children}</small>}
    </div>
  );
}

export function Meter({ name, used, limit }: { name: string; used: number; limit?: number | null }) {
  return (
    <div class="meter">
      <span>{name}</span>
      <span class="muted">
        {formatCount(used)}
        {limit == null ? ", no limit" : ` of ${formatCount(limit)}`}
      </span>
      {limit != null && <progress aria-label={name} value={used} max={limit} />}
    </div>
  );
}

export function Swatch({ color, isHollow }: { color: string; isHollow?: boolean }) {
  return <span class={isHollow ? "swatch hollow" : "swatch"} style={{ color: `var(--${color})` }} />;
}

/** In the `metrics` variant the names wrap and the values never do. Entries whose value is undefined are omitted. */
export function DefinitionList(props: {
  entries: Record<string, ComponentChildren>;
  variant: "metrics" | "attributes";
}) {
  const entries = Object.entries(props.entries).filter(([, value]) => value !== undefined);
  return (
    <dl class={`definition-list ${props.variant}`}>
      {entries.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Table({ headings, rows }: { headings: string[]; rows: ComponentChildren[][] }) {
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {headings.map((heading, columnIndex) => (
              <th key={columnIndex} scope="col">
                {heading || columnIndex + 1}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, rowIndex) => (
            <tr key={rowIndex}>
              {cells.map((cell, columnIndex) => (
                <td key={columnIndex}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
