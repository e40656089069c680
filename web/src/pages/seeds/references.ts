import { api } from "../../api/client";
import type { Label, Reference, Schema } from "../../api/types";
import { formatValue } from "../../lib/format";

export interface ReferenceFile {
  name: string;
  records: Schema<"ImportRecord">[];
  problems: Schema<"ImportProblem">[];
  /** Whether the file records decisions, so that a record without a label is undecided. */
  hasLabels: boolean;
  /** In a file of screened records, the label of those that have none. */
  defaultLabel?: Label | "none";
}

export const REFERENCE_FORMATS = "RIS, BibTeX, PubMed, Web of Science, EndNote, Ovid, CSV, Excel, or a list of DOIs";

export const parseReferences = (body: Blob) => api.post("imports", {}, { body });

/** Keeps only the keys that identify a record, so that requests stay small. */
export const getIdentity = ({ id, title, doi, pmid, year }: Reference): Reference => ({ id, title, doi, pmid, year });

export const getIdentifier = ({ id, doi, pmid }: Reference) => formatValue(doi ?? id ?? pmid);

/** Two references that share one of these keys are taken to be the same record. */
export function listMatchKeys({ id, doi, pmid, title }: Reference) {
  const normalizedTitle = title?.replace(/[^\p{L}\p{N}]+/gu, "");
  const keys = [id, doi, pmid && `pmid:${pmid}`, normalizedTitle && `title:${normalizedTitle}`];
  return keys.filter(Boolean).map((key) => formatValue(key).toLowerCase());
}

export const labelReferences = (references: Reference[], areRelevant: boolean): Reference[] =>
  areRelevant ? references.map((reference) => ({ ...reference, label: "target" })) : references;
