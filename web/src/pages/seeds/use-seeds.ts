import { useMemo } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema, Source, SourceSpec } from "../../api/types";
import { formatQuantity, splitList } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { getIdentifier, parseReferences, type ReferenceFile } from "./references";
import { buildRows, createEntry, getSessionReferences, isUsable, type ResolvedSeed, type SeedEntry } from "./seed-rows";

/** Results are stored after each request, so cancelling a long look-up loses at most this many. */
const SEEDS_PER_REQUEST = 200;
/** A look-up that costs no credits and at most this many requests starts without confirmation. */
const MAX_FREE_REQUESTS = 25;

type CostEstimate = Schema<"CostEstimate">;

interface SeedDraft {
  entries: SeedEntry[];
  pastedText: string;
  problems: ReferenceFile["problems"];
  /** By source, then by entry key, so that changing the source discards no paid look-up. */
  results: Partial<Record<string, Record<string, ResolvedSeed>>>;
  quote?: { sourceKey: string; estimate: CostEstimate };
}

const EMPTY_DRAFT: SeedDraft = { entries: [], pastedText: "", problems: [], results: {} };

/** The daemon defers the rest of a look-up that takes too long or exhausts the quota. */
const isDeferred = (seed: ResolvedSeed) => seed.state === "unchecked" && seed.reason !== null;

async function* resolveEntries(source: SourceSpec, entries: SeedEntry[], isDryRun: boolean, signal: AbortSignal) {
  const distinctEntries = [...new Map(entries.map((entry) => [entry.key, entry])).values()];
  for (let offset = 0; offset < distinctEntries.length; offset += SEEDS_PER_REQUEST) {
    const batch = distinctEntries.slice(offset, offset + SEEDS_PER_REQUEST);
    const body = { source, seeds: batch.map(({ reference }) => reference), dry_run: isDryRun };
    yield { batch, ...(await api.post("sources/resolve", {}, { body, signal })) };
  }
}

async function estimateCost(source: SourceSpec, entries: SeedEntry[], signal: AbortSignal) {
  const total: CostEstimate = { requests: 0, credits: 0, most_requests: 0, most_credits: 0 };
  for await (const { estimate } of resolveEntries(source, entries, true, signal))
    for (const key of Object.keys(total) as (keyof CostEstimate)[]) total[key] += estimate?.[key] ?? 0;
  return total;
}

/** Papers may be pasted as citations or whole references. For other sources each line is an id. */
async function parsePastedText(source: Source, text: string) {
  if (source.kind !== "papers" || !text.trim())
    return { entries: splitList(text, /\n/).map((id) => createEntry({ id })), problems: [] };
  const { format, records, problems } = await parseReferences(new Blob([text]));
  const lines = format === "ids" ? text.split("\n") : [];
  return { entries: records.map((record) => createEntry(record, lines[(record.line ?? 0) - 1]?.trim())), problems };
}

/** The seeds that are being gathered for a session, stored as the draft `draftKey`. */
export function useSeeds(draftKey: string, source: Source, spec: SourceSpec) {
  const { type, url, graph }: Record<string, unknown> = spec;
  const sourceKey = JSON.stringify([type, url, graph]);
  const [draft, setDraft, clearSeeds] = useDraft(draftKey, EMPTY_DRAFT);
  // A look-up continues while the user visits another page.
  const [lookup, setLookup] = useDraft<AbortController | null>(`${draftKey}:lookup`, null, { isPersistent: false });
  const action = useAction();
  const results = draft.results[sourceKey];
  const rows = useMemo(() => buildRows(draft.entries, results), [draft.entries, results]);
  const uncheckedRows = rows.filter((row) => !row.result);

  const updateDraft = (getChanges: (previous: SeedDraft) => Partial<SeedDraft>) =>
    setDraft((previous) => ({ ...previous, ...getChanges(previous) }));
  const appendEntries = (added: SeedEntry[]) =>
    updateDraft(({ entries }) => ({ entries: [...entries, ...added], quote: undefined }));
  const storeResults = (added: [string, ResolvedSeed][]) =>
    updateDraft(({ results }) => ({
      results: { ...results, [sourceKey]: { ...results[sourceKey], ...Object.fromEntries(added) } },
      quote: undefined,
    }));

  const runCancellable = (task: (signal: AbortSignal) => Promise<void>) => {
    if (lookup) return;
    action.run(() => {
      const controller = new AbortController();
      setLookup(controller);
      return task(controller.signal).finally(() => setLookup(null));
    });
  };

  const lookUpEntries = async (entries: SeedEntry[], signal: AbortSignal) => {
    for await (const { batch, seeds } of resolveEntries(spec, entries, false, signal)) {
      storeResults(seeds.flatMap((seed, index) => (isDeferred(seed) ? [] : [[batch[index]?.key ?? "", seed]])));
      const reason = seeds.find(isDeferred)?.reason;
      if (reason) throw new Error(`not all seeds were looked up: ${reason}`);
    }
  };

  /** Adds the entries, and looks up all unchecked ones if that is free. Otherwise it stores the price. */
  const addEntries = (added: SeedEntry[]) => {
    appendEntries(added);
    const entries = [...uncheckedRows, ...added.filter(({ key }) => !results?.[key])];
    runCancellable(async (signal) => {
      const estimate = await estimateCost(spec, entries, signal);
      if (estimate.most_credits === 0 && estimate.most_requests <= MAX_FREE_REQUESTS)
        await lookUpEntries(entries, signal);
      else updateDraft(() => ({ quote: { sourceKey, estimate } }));
    });
  };

  const addPastedText = async () => {
    const { entries, problems } = await parsePastedText(source, draft.pastedText);
    updateDraft(() => ({ pastedText: "", problems }));
    addEntries(entries);
  };

  /** Returns the seeds for a request, including pasted ones that were not yet added. None is dropped unseen. */
  const collectReferences = async ({ isRequired }: { isRequired: boolean }) => {
    if (lookup) throw new Error("the seeds are still being looked up; wait, or cancel the look-up");
    const pasted = await parsePastedText(source, draft.pastedText);
    const allRows = buildRows([...draft.entries, ...pasted.entries], results);
    const titleOnlyCount = allRows.filter((row) => !row.result && !getIdentifier(row.reference)).length;
    if ((titleOnlyCount > 0 && pasted.entries.length > 0) || pasted.problems.length > 0) await addPastedText();
    if (pasted.problems.length > 0)
      throw new Error("some of the pasted text could not be read; check the list of seeds");
    if (titleOnlyCount > 0)
      throw new Error(
        `${formatQuantity(titleOnlyCount, "seed has", "seeds have")} only a title, and must be looked up first`,
      );
    if (isRequired && !allRows.some(isUsable))
      throw new Error(
        allRows.length > 0 ? "none of the seeds can be used; the list says why" : "add at least one seed",
      );
    return allRows.flatMap(getSessionReferences);
  };

  return {
    draftKey,
    source,
    spec,
    rows,
    uncheckedCount: uncheckedRows.length,
    estimate: draft.quote?.sourceKey === sourceKey ? draft.quote.estimate : undefined,
    problems: draft.problems,
    pastedText: draft.pastedText,
    error: action.error,
    /** Defined while a look-up runs. */
    cancelLookup: lookup ? () => lookup.abort() : undefined,
    setPastedText: (pastedText: string) => updateDraft(() => ({ pastedText })),
    setProblems: (problems: SeedDraft["problems"]) => updateDraft(() => ({ problems })),
    addEntries,
    addPastedText,
    addSearchResult(node: Schema<"Preview">) {
      const entry = createEntry({ id: node.id, title: node.title }, node.id);
      appendEntries([entry]);
      storeResults([[entry.key, { ...node, state: "found", by: "id", reason: null }]]);
    },
    lookUpSeeds: () => runCancellable((signal) => lookUpEntries(uncheckedRows, signal)),
    removeSeed: (index: number) =>
      updateDraft(({ entries }) => ({ entries: entries.toSpliced(index, 1), quote: undefined })),
    clearSeeds,
    collectReferences,
  };
}

export type Seeds = ReturnType<typeof useSeeds>;
