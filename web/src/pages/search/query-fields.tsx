import { useRef } from "preact/hooks";
import type { Schema, Source, SourceSpec } from "../../api/types";
import { bindField, parseOptionalNumber, type FormState } from "../../lib/form";
import { formatQuantity } from "../../lib/format";
import { Button } from "../../ui/button";
import { ErrorNotice } from "../../ui/feedback";
import { Checkbox, NumberField, Select, TextArea, type ControlProps } from "../../ui/fields";
import { useSourceSearch } from "../seeds/use-source-search";

export const EMPTY_QUERY = {
  sourceName: "",
  text: "",
  maxResults: "",
  /** The latest count, with the source and the text that it is for. */
  count: null as { sourceName: string; text: string; hitCount: number | null } | null,
};

export type QueryValues = typeof EMPTY_QUERY;

/** The chosen source, or else the first that can search. */
export function getQuerySource({ sourceName }: QueryValues, sources: Source[]) {
  const searchable = sources.filter((source) => source.can_search);
  return searchable.find(({ name }) => name === sourceName) ?? searchable[0];
}

/** Returns undefined if this text has not been counted on `source`, and null if the source reports no count. */
export const getHitCount = ({ count, text }: QueryValues, source?: Source) =>
  count?.text === text && count.sourceName === source?.name ? count.hitCount : undefined;

export const buildQuery = (values: QueryValues, sources: Source[]): Schema<"Query"> => ({
  source: getQuerySource(values, sources)?.name,
  query: values.text.trim(),
  max_results: parseOptionalNumber(values.maxResults),
});

interface Props {
  form: FormState<QueryValues>;
  sources: Source[];
  getSourceSpec: (source: Source) => SourceSpec;
}

function HitCounter({ form, source, getSourceSpec }: Omit<Props, "sources"> & { source: Source }) {
  const { startSearch, cancelSearch, error } = useSourceSearch();
  // The form may change during the search, and `update` of an earlier render would undo that.
  const latestForm = useRef(form);
  latestForm.current = form;
  const { text } = form.values;
  const hitCount = getHitCount(form.values, source);
  const price = source.prices?.search;
  const countHits = () =>
    startSearch({ source: getSourceSpec(source), query: text, limit: 1 }, ({ hit_count }) =>
      latestForm.current.update({ count: { sourceName: source.name, text, hitCount: hit_count ?? null } }),
    );
  return (
    <div class="row">
      <Button disabled={!text.trim() || hitCount !== undefined} onClick={cancelSearch ?? countHits}>
        {cancelSearch ? "Cancel the count" : "Count the results"}
      </Button>
      <span class="hint" role="status">
        {hitCount === undefined && price ? `That costs ${formatQuantity(price, "credit")}.` : ""}
        {hitCount === null && `${source.title} does not report a count.`}
        {hitCount != null && `${source.title} has ${formatQuantity(hitCount, "result")}.`}
      </span>
      <ErrorNotice error={error} />
    </div>
  );
}

export function QueryFields({ form, sources, getSourceSpec }: Props) {
  const source = getQuerySource(form.values, sources);
  const options = sources.filter((each) => each.can_search).map(({ name, title }) => ({ value: name, name: title }));
  return (
    <>
      <TextArea
        label="Query"
        rows={2}
        required
        placeholder='otter AND (diet OR "prey selection")'
        {...bindField(form, "text")}
      />
      <div class="field-grid">
        <Select label="Index" options={options} {...bindField(form, "sourceName")} value={source?.name ?? ""} />
        <NumberField label="Most results" placeholder="All" {...bindField(form, "maxResults")} />
      </div>
      {source && <HitCounter form={form} source={source} getSourceSpec={getSourceSpec} />}
    </>
  );
}

export function GeneratedQueriesField(props: Pick<ControlProps<boolean>, "value" | "onChange">) {
  return (
    <Checkbox
      {...props}
      label="Let Spoor write searches of its own"
      hint="It uses the words that it learns from your decisions, to find papers that no citation leads to."
    />
  );
}
