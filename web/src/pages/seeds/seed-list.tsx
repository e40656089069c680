import { useState } from "preact/hooks";
import type { Schema } from "../../api/types";
import { formatCount, formatQuantity, formatSentence, joinDetails } from "../../lib/format";
import { Button, RemoveButton } from "../../ui/button";
import { Notice } from "../../ui/feedback";
import { Checkbox } from "../../ui/fields";
import { NodeName } from "../nodes/node-name";
import { formatByline } from "../nodes/node-text";
import { hasProblem, isUsable, type ResolvedSeed, type SeedRow } from "./seed-rows";
import type { Seeds } from "./use-seeds";

const MAX_ROWS = 300;
const MIN_ROWS_FOR_FILTER = 10;
const STATE_NAMES: Record<ResolvedSeed["state"], string> = {
  found: "Found",
  unchecked: "Ready",
  missing: "Not found",
  invalid: "Not understood",
  skipped: "Left out",
  failed: "No answer",
};

function StateTag({ row }: { row: SeedRow }) {
  if (row.duplicateOf !== undefined) return <span class="tag">Same as {row.duplicateOf + 1}</span>;
  if (!row.result) return <span class="tag">Not checked</span>;
  return <span class={hasProblem(row) ? "tag error" : "tag success"}>{STATE_NAMES[row.result.state]}</span>;
}

function SeedListItem({ row, index, onRemove }: { row: SeedRow; index: number; onRemove: () => void }) {
  const { input, reference, result } = row;
  const title = result?.title ?? reference.title;
  const node = { id: input, title, attrs: result?.attrs };
  const details = joinDetails(
    result?.attrs && formatByline({ ...node, id: "" }),
    result?.state === "found" && result.by === "title" && "matched by its title",
    result?.reason && formatSentence(result.reason),
  );
  return (
    <li>
      <span class="muted">{index + 1}</span>
      <div class="grow">
        {title && title !== input && <p class="muted">{input}</p>}
        <NodeName node={node} />
        <p class="hint">{details}</p>
      </div>
      <StateTag row={row} />
      <RemoveButton name={input} onClick={onRemove} />
    </li>
  );
}

function formatCost({ requests, credits, most_requests, most_credits }: Schema<"CostEstimate">) {
  const formatAmount = (expected: number, max: number, noun: string) =>
    formatQuantity(expected, noun) + (max > expected ? ` (at most ${formatCount(max)})` : "");
  const requestText = formatAmount(requests, most_requests, "request");
  return most_credits > 0 ? `${formatAmount(credits, most_credits, "credit")} and ${requestText}` : requestText;
}

function LookupNotice({ seeds }: { seeds: Seeds }) {
  const { uncheckedCount, estimate, cancelLookup } = seeds;
  const seedsText = formatQuantity(uncheckedCount, "seed");
  if (cancelLookup)
    return <Notice action={<Button onClick={cancelLookup}>Cancel</Button>}>Looking up {seedsText}…</Notice>;
  if (uncheckedCount === 0) return null;
  if (!estimate)
    return (
      <Notice action={<Button onClick={() => seeds.addEntries([])}>Check them</Button>}>
        Not yet checked with this source: {seedsText}.
      </Notice>
    );
  return (
    <Notice
      action={
        <Button variant="primary" onClick={seeds.lookUpSeeds}>
          Look them up
        </Button>
      }
    >
      Looking up {seedsText} costs {formatCost(estimate)}.
    </Notice>
  );
}

/** Each seed beside its result, in the order given. */
export function SeedList({ seeds }: { seeds: Seeds }) {
  const { rows } = seeds;
  const [showsProblemsOnly, setShowsProblemsOnly] = useState(false);
  if (rows.length === 0) return null;
  const usableCount = rows.filter(isUsable).length;
  const duplicateCount = rows.filter((row) => row.duplicateOf !== undefined).length;
  const unusableCount = rows.length - usableCount - duplicateCount;
  const hasFilter = rows.length >= MIN_ROWS_FOR_FILTER && rows.some(hasProblem);
  const listedRows = [...rows.entries()].filter(([, row]) => !hasFilter || !showsProblemsOnly || hasProblem(row));
  return (
    <>
      <LookupNotice seeds={seeds} />
      <div class="heading">
        <h3>
          {joinDetails(
            formatQuantity(usableCount, "seed"),
            duplicateCount > 0 && `${formatCount(duplicateCount)} repeated`,
            unusableCount > 0 && `${formatCount(unusableCount)} that cannot be used`,
          )}
        </h3>
        <Button variant="subtle" onClick={seeds.clearSeeds}>
          Remove all
        </Button>
      </div>
      {hasFilter && (
        <Checkbox label="Show only the problems" value={showsProblemsOnly} onChange={setShowsProblemsOnly} />
      )}
      <ol class="list compact scrollable" aria-label="Seeds">
        {listedRows.slice(0, MAX_ROWS).map(([index, row]) => (
          <SeedListItem key={index} row={row} index={index} onRemove={() => seeds.removeSeed(index)} />
        ))}
        {listedRows.length > MAX_ROWS && <li class="hint">and {formatCount(listedRows.length - MAX_ROWS)} more</li>}
      </ol>
    </>
  );
}
