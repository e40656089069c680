import { useState } from "preact/hooks";
import type { Schema } from "../../api/types";
import { formatNumber, formatPercent, formatValue } from "../../lib/format";
import { Table } from "../../ui/data-display";
import { EmptyState } from "../../ui/feedback";
import { Checkbox } from "../../ui/fields";
import { Paginated } from "../../ui/paginated";
import { LabelTag, NodeLink } from "../nodes/node-name";
import type { Question } from "./questions";

const COLUMN_HEADINGS: Partial<Record<string, string>> = {
  id: "Id",
  hub: "As a hub",
  nodes: "Found in",
  class: "Likely",
  sentence: "Its best sentence",
  visits: "Visits",
};
const HIDDEN_COLUMNS = ["cluster", "given"];

const parseLabel = (value: unknown) => (value === "target" || value === "other" ? value : null);

function renderCell(row: Schema<"AnalysisRow">, column: string, kind: Question["kind"]) {
  const value = row[column];
  if (column === "class" && parseLabel(value)) return <LabelTag label={parseLabel(value)} />;
  if (typeof value !== "number") return formatValue(value) || "–";
  if (column === "score" && kind === "classify") return row.given ? "known" : formatPercent(value);
  return formatNumber(value);
}

interface Props {
  id: string;
  result: Schema<"AnalysisResult">;
  question: Question;
  group?: number;
  /** True for a session's nodes, and false for an uploaded graph's. */
  hasLabels: boolean;
}

export function ResultRows({ id, result: { kind, columns }, question, group, hasLabels }: Props) {
  const hasWordRows = kind === "suggest";
  const showsLabels = hasLabels && !hasWordRows && kind !== "classify";
  const [showsTargetsOnly, setShowsTargetsOnly] = useState(kind === "rank");
  const label = hasLabels && kind === "classify" ? "none" : showsLabels && showsTargetsOnly ? "target" : undefined;
  // Outside a session a title opens nothing, so the id is shown beside it.
  const shownColumns = columns.filter((column) =>
    column === "id" ? !hasLabels && !hasWordRows : !HIDDEN_COLUMNS.includes(column),
  );
  const headings = shownColumns.map((column) =>
    column === "score" ? question.scoreHeading : (COLUMN_HEADINGS[column] ?? column),
  );
  return (
    <>
      {showsLabels && (
        <Checkbox label="Only the relevant ones" value={showsTargetsOnly} onChange={setShowsTargetsOnly} />
      )}
      <Paginated label="the answer" route="analyses/{id}/rows" params={{ id, limit: 20, label, group }}>
        {({ rows }) =>
          rows.length === 0 ? (
            <EmptyState title="There are none" />
          ) : (
            <Table
              headings={[hasWordRows ? "Word" : "Title", ...headings, ...(showsLabels ? ["Label"] : [])]}
              rows={rows.map((row) => [
                hasWordRows ? row.id : <NodeLink node={row} />,
                ...shownColumns.map((column) => renderCell(row, column, kind)),
                ...(showsLabels ? [<LabelTag key="label" label={parseLabel(row.label)} />] : []),
              ])}
            />
          )
        }
      </Paginated>
    </>
  );
}
