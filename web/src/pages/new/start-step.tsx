import { bindField } from "../../lib/form";
import { Button, RemoveButton } from "../../ui/button";
import { Checkbox, TextField } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";
import { EMPTY_QUERY, GeneratedQueriesField, QueryFields } from "../search/query-fields";
import { ReferenceFileList } from "../seeds/reference-files";
import { REFERENCE_FORMATS } from "../seeds/references";
import { SeedPicker } from "../seeds/seed-picker";
import type { Seeds } from "../seeds/use-seeds";
import { needsReviewer } from "../workflows";
import type { SessionForm } from "./session-form";

interface Props {
  form: SessionForm;
  seeds: Seeds;
  linksSession: string | null;
}

function SeedFields({ form, seeds, linksSession }: Props) {
  return (
    <>
      <SeedPicker
        seeds={seeds}
        linksSession={linksSession}
        onExcluded={(added) => form.screened.setFiles((files) => [...files, ...added])}
      />
      {needsReviewer(form.values.judge) && (
        <Checkbox label="I know that these are relevant" {...bindField(form, "areSeedsRelevant")} />
      )}
    </>
  );
}

function QueryList({ form }: Pick<Props, "form">) {
  const { queries } = form.values;
  const canSearch = form.sources.some((source) => source.can_search);
  return (
    <>
      {queries.map((query, index) => (
        <div key={index} class="stack tight" role="group" aria-label={`Search ${index + 1}`}>
          <div class="heading">
            <strong>Search {index + 1}</strong>
            <RemoveButton
              name={`search ${index + 1}`}
              onClick={() => form.update({ queries: queries.toSpliced(index, 1) })}
            />
          </div>
          <QueryFields
            form={{
              values: query,
              update: (changes) => form.update({ queries: queries.with(index, { ...query, ...changes }) }),
            }}
            sources={form.sources}
            getSourceSpec={form.getSourceSpec}
          />
        </div>
      ))}
      {canSearch ? (
        <>
          <div class="row">
            <Button icon="plus" onClick={() => form.update({ queries: [...queries, EMPTY_QUERY] })}>
              Add a search
            </Button>
          </div>
          <GeneratedQueriesField {...bindField(form, "generatesQueries")} />
        </>
      ) : (
        <p class="hint">Choose an index that can be searched to use this.</p>
      )}
    </>
  );
}

export function StartStep(props: Props) {
  const { form } = props;
  if (form.workflow !== "review")
    return (
      <Card title="2. Where to start" hint="One seed is enough.">
        <SeedFields {...props} />
      </Card>
    );
  return (
    <Card title="2. Where to start" hint="Use any mix. Spoor removes duplicates and ranks all records in one queue.">
      <section class="form-section" aria-label="Files">
        <h3>Files from your database searches</h3>
        <ReferenceFileList label="Choose or drop files of search results" hint={REFERENCE_FORMATS} {...form.imports} />
      </section>
      <section class="form-section" aria-label="Known papers">
        <h3>Papers that you already know</h3>
        {form.sources.length > 0 ? <SeedFields {...props} /> : <p class="hint">Choose an index to use this.</p>}
      </section>
      <section class="form-section" aria-label="Searches">
        <h3>Searches that Spoor runs</h3>
        <QueryList form={form} />
        <Disclosure title="Publication dates" isOpen={form.values.publishedFrom + form.values.publishedTo !== ""}>
          <div class="field-grid">
            <TextField type="date" label="Published from" {...bindField(form, "publishedFrom")} />
            <TextField type="date" label="Published until" {...bindField(form, "publishedTo")} />
          </div>
        </Disclosure>
      </section>
    </Card>
  );
}
