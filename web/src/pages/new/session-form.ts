// The values of the form for a new session, and the request that they become.
import type { Reference, Schema, Source, SourceSpec } from "../../api/types";
import { parseOptionalNumber, type FormState } from "../../lib/form";
import { splitList } from "../../lib/format";
import { useDraft, useDraftForm } from "../../lib/use-draft";
import { useCatalog } from "../catalog";
import { parseReasons } from "../review/reasons";
import { buildQuery, type QueryValues } from "../search/query-fields";
import { getIdentity, labelReferences, type ReferenceFile } from "../seeds/references";
import { getSourceWorkflow, needsReviewer, type Workflow } from "../workflows";
import { buildLimits, DEFAULT_LIMITS } from "./limit-fields";

export type JudgeChoice = "human" | "model" | "llm" | "keywords" | "regex" | "field" | "webhook";

export interface SourceValues {
  /** Only the options that the user changed, by name. */
  options: Partial<Record<string, string>>;
  delayMs: string;
}

export const DEFAULT_SOURCE_VALUES: SourceValues = { options: {}, delayMs: "" };

const WORKFLOW_DEFAULTS: Record<Workflow, { source: string; judge: JudgeChoice }> = {
  review: { source: "openalex", judge: "human" },
  corpus: { source: "website", judge: "keywords" },
  graph: { source: "graph", judge: "field" },
};

/** The default budget of a session that a depth limit ends. */
const COMPLETE_ROUND_BUDGET = "1000000";

const DEFAULT_VALUES = {
  ...DEFAULT_LIMITS,
  name: "",
  sourceNames: [] as string[],
  sourceValues: {} as Partial<Record<string, SourceValues>>,
  areSeedsRelevant: true,
  queries: [] as QueryValues[],
  generatesQueries: false,
  publishedFrom: "",
  publishedTo: "",
  judge: "human" as JudgeChoice,
  keywords: "",
  description: "",
  usesEmbeddings: false,
  criteria: "",
  reviewersPerRecord: "1",
  reasons: "",
  pattern: "",
  minMatches: "",
  nodeClass: { column: "", value: "" },
  webhookUrl: "",
  secretHeader: "",
  secretPrefix: "",
  totalTargets: "",
  expand: "" as "" | NonNullable<Schema<"Expansion">>,
  isPaused: false,
};

type Values = typeof DEFAULT_VALUES;

function buildSourceSpec(source: Source, { options, delayMs } = DEFAULT_SOURCE_VALUES): SourceSpec {
  const spec: Schema<"DefinitionSource"> = { type: source.name };
  for (const { name, type } of source.options) {
    const text = options[name]?.trim();
    if (text) spec[name] = type === "integer" ? Number(text) : type === "boolean" ? text === "true" : text;
  }
  if (delayMs) spec.per_host = { delay_ms: Number(delayMs) };
  return spec;
}

/** Each list of files is a draft of its own, so that one that exceeds the storage quota loses nothing else. */
function useFileList(key: string) {
  const [files, setFiles, clearFiles] = useDraft<ReferenceFile[]>(key, []);
  return { files, setFiles, clearFiles };
}

export function useSessionForm(workflow: Workflow, graphId: string | null) {
  const draftKey = `new:${workflow}:${graphId ?? ""}`;
  const availableSources = useCatalog().sources.filter((source) => getSourceWorkflow(source) === workflow);
  const { source: defaultSource, judge } = WORKFLOW_DEFAULTS[workflow];
  const draft = useDraftForm<Values>(draftKey, {
    ...DEFAULT_VALUES,
    judge,
    sourceNames: [defaultSource],
    sourceValues: graphId ? { graph: { options: { graph: graphId }, delayMs: "" } } : {},
  });
  // A budget that the user typed is never replaced.
  const usesRoundBudget = draft.changes.nodes === undefined && ["0", "1"].includes(draft.values.maxDepth);
  const values = usesRoundBudget ? { ...draft.values, nodes: COMPLETE_ROUND_BUDGET } : draft.values;
  const sources = values.sourceNames.flatMap((name) => availableSources.find((source) => source.name === name) ?? []);
  const imports = useFileList(`${draftKey}:imports`);
  const screened = useFileList(`${draftKey}:screened`);
  const testSet = useFileList(`${draftKey}:test-set`);
  return {
    ...({ values, update: draft.update } satisfies FormState<Values>),
    draftKey,
    workflow,
    availableSources,
    sources,
    getSourceSpec: (source: Source) => buildSourceSpec(source, values.sourceValues[source.name]),
    imports,
    screened,
    testSet,
    reset() {
      draft.reset();
      for (const list of [imports, screened, testSet]) list.clearFiles();
    },
  };
}

export type SessionForm = ReturnType<typeof useSessionForm>;

/** The ranking of a website does not read embeddings, but the model judge does. */
export const canUseEmbeddings = ({ workflow, values }: SessionForm) =>
  workflow !== "corpus" || values.judge === "model";

function buildJudgeSpec(values: Values, keywords: string[]): Schema<"JudgeSpec"> {
  const min_matches = parseOptionalNumber(values.minMatches);
  switch (values.judge) {
    case "keywords":
      return { type: "regex", keywords, min_matches };
    case "regex":
      return { type: "regex", pattern: values.pattern, min_matches };
    case "field":
      return { type: "field", field: values.nodeClass.column, equals: values.nodeClass.value };
    case "webhook":
      return {
        type: "webhook",
        url: values.webhookUrl,
        secret_header: values.secretHeader.trim() || undefined,
        secret_prefix: (values.secretHeader.trim() && values.secretPrefix.trim()) || undefined,
      };
    case "llm":
      return { type: "llm", criteria: values.criteria };
    case "human":
      return { type: "human", reviewers_per_record: parseOptionalNumber(values.reviewersPerRecord) };
    case "model":
      return { type: "model" };
  }
}

export const getDefaultLabel = ({ hasLabels, defaultLabel }: ReferenceFile) =>
  defaultLabel ?? (hasLabels ? "none" : "other");

export const listPriorLabels = (files: ReferenceFile[]): Reference[] =>
  files.flatMap((file) => {
    const defaultLabel = getDefaultLabel(file);
    return file.records.flatMap((record) => {
      const label = record.label ?? defaultLabel;
      return label === "none" ? [] : { ...record, label };
    });
  });

export const listKnownTargets = (files: ReferenceFile[]) =>
  files.flatMap(({ records }) => records.filter(({ label }) => label !== "other").map(getIdentity));

export function buildSessionRequest(form: SessionForm, seeds: Reference[]): Schema<"SessionRequest"> {
  const { values, sources } = form;
  const keywords = [...new Set(splitList(values.keywords, /[,;\n，、]/))];
  const omitEmpty = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);
  const hasDates = values.publishedFrom !== "" || values.publishedTo !== "";
  return {
    name: values.name.trim() || keywords.slice(0, 3).join(", ") || undefined,
    sources: omitEmpty(sources.map(form.getSourceSpec)),
    seeds: omitEmpty(labelReferences(seeds, needsReviewer(values.judge) && values.areSeedsRelevant)),
    imports: omitEmpty(form.imports.files.map(({ name, records }) => ({ name, records }))),
    queries: omitEmpty(values.queries.map((query) => buildQuery(query, sources))),
    generated_queries: (values.generatesQueries && sources.some((source) => source.can_search)) || undefined,
    published: hasDates ? { from: values.publishedFrom || null, to: values.publishedTo || null } : undefined,
    judge: buildJudgeSpec(values, keywords),
    keywords,
    description: values.description.trim() || undefined,
    embeddings: (values.usesEmbeddings && canUseEmbeddings(form)) || undefined,
    exclusion_reasons: omitEmpty(parseReasons(values.reasons)),
    expand: values.expand || undefined,
    prior_labels: omitEmpty(listPriorLabels(form.screened.files)),
    known_targets: omitEmpty(listKnownTargets(form.testSet.files)),
    total_targets: parseOptionalNumber(values.totalTargets),
    strategy: values.strategy,
    paused: values.isPaused,
    ...buildLimits(values),
  };
}
