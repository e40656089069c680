// Pairs each seed, as the user gave it, with the result of its look-up.
import type { Reference, Schema } from "../../api/types";
import { formatValue } from "../../lib/format";
import { getIdentifier, getIdentity } from "./references";

export type ResolvedSeed = Schema<"ResolvedSeed">;

export interface SeedEntry {
  input: string;
  reference: Reference;
  /** Equal for entries that need only one look-up. */
  key: string;
}

export interface SeedRow extends SeedEntry {
  result?: ResolvedSeed;
  /** The index of an earlier row that is the same node. */
  duplicateOf?: number;
}

export function createEntry(record: Reference, input = getIdentifier(record) || (record.title ?? "")): SeedEntry {
  const reference = getIdentity(record);
  return { input, reference, key: JSON.stringify(reference) };
}

export function buildRows(entries: SeedEntry[], results: Partial<Record<string, ResolvedSeed>> = {}): SeedRow[] {
  const firstIndices = new Map<string, number>();
  return entries.map((entry, index) => {
    const result = results[entry.key];
    const nodeKey = result?.id ?? entry.key;
    const duplicateOf = firstIndices.get(nodeKey);
    if (duplicateOf === undefined) firstIndices.set(nodeKey, index);
    return { ...entry, result, duplicateOf };
  });
}

export const hasProblem = ({ result }: SeedRow) =>
  result !== undefined && !["found", "unchecked"].includes(result.state);

/** A seed without a result, or whose look-up got no answer, is left for the session to fetch. */
export function isUsable(row: SeedRow) {
  if (row.duplicateOf !== undefined) return false;
  if (!row.result) return true;
  return row.result.state === "failed" ? getIdentifier(row.reference) !== "" : !hasProblem(row);
}

/** What the session is given. It keeps the user's own identifiers and the seeds not found, for the report. */
export function getSessionReferences(row: SeedRow): Reference[] {
  const { reference, result } = row;
  if (result?.state === "missing" && row.duplicateOf === undefined && getIdentifier(reference)) return [reference];
  if (!isUsable(row)) return [];
  if (result?.by !== "title") return [reference];
  return [{ id: result.id, title: result.title, doi: formatValue(result.attrs?.doi) || null }];
}
