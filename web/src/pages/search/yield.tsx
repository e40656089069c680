import { api } from "../../api/client";
import type { Schema, Source } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { capitalizeText, formatCount, formatQuantity, formatTime, joinDetails } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraft, useDraftForm } from "../../lib/use-draft";
import { ActionButton, Button } from "../../ui/button";
import { Table } from "../../ui/data-display";
import { ErrorNotice, QueryView } from "../../ui/feedback";
import { Form } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { ReferenceFileList } from "../seeds/reference-files";
import { REFERENCE_FORMATS, type ReferenceFile } from "../seeds/references";
import { useSession, useSessionQuery } from "../session/context";
import { describeWaiting, StateNotice } from "../session/state-notice";
import { useOriginFormatter } from "./origins";
import { PriceList } from "./price";
import { buildQuery, EMPTY_QUERY, GeneratedQueriesField, QueryFields } from "./query-fields";

type OriginYield = Schema<"OriginYield">;

const COUNT_HEADINGS = ["Records", "Only from here", "Screened", "Relevant"];

const formatCounts = (origin?: OriginYield) =>
  (["records", "unique", "screened", "targets"] as const).map((key) => (origin ? formatCount(origin[key]) : "–"));

function OriginName({ origin }: { origin: OriginYield }) {
  const formatOrigin = useOriginFormatter();
  const { getSourceTitle } = useCatalog();
  const { kind, source, at, hits, state } = origin;
  const hitsText = kind !== "file" && hits !== null && formatQuantity(hits, "hit");
  return (
    <div class="wide-cell">
      <span dir="auto">{capitalizeText(formatOrigin(origin))}</span>{" "}
      {state !== "complete" && (
        <span class={state === "incomplete" ? "tag error" : "tag"}>{capitalizeText(state)}</span>
      )}
      <p class="hint">{joinDetails(kind !== "links" && getSourceTitle(source), hitsText, at && formatTime(at))}</p>
    </div>
  );
}

function YieldTables({ origins }: Schema<"Yield">) {
  const { sources } = useSession().status;
  const { getSourceTitle } = useCatalog();
  return (
    <>
      <Card
        title="What each file and search brought"
        hint="A record that came in several ways counts for each of them."
      >
        <Table
          headings={["From", ...COUNT_HEADINGS]}
          rows={origins
            .filter(({ kind }) => kind !== "source")
            .map((origin) => [<OriginName key="name" origin={origin} />, ...formatCounts(origin)])}
        />
      </Card>
      {sources.length > 0 && (
        <Card title="What each index brought">
          <Table
            headings={["Index", ...COUNT_HEADINGS, "Requests", "Credits"]}
            rows={sources.map(({ type, spent, waiting }) => [
              <div key="name" class="wide-cell">
                {getSourceTitle(type)}
                {waiting && <p class="hint">Waiting. {describeWaiting(waiting)}</p>}
              </div>,
              ...formatCounts(origins.find(({ kind, name }) => kind === "source" && name === type)),
              formatCount(spent.requests),
              formatCount(spent.credits),
            ])}
          />
        </Card>
      )}
    </>
  );
}

function AddFiles({ sources }: { sources: Source[] }) {
  const { params, href } = useSession();
  const [files, setFiles] = useDraft<ReferenceFile[]>(`${href}:imports`, []);
  const addFiles = async () => {
    for (const file of files) {
      await api.post("sessions/{session}/imports", params, { body: { name: file.name, records: file.records } });
      setFiles((remaining) => remaining.filter((other) => other !== file));
    }
  };
  return (
    <Card title="Add files">
      <ReferenceFileList
        label="Choose or drop files of search results"
        hint={REFERENCE_FORMATS}
        files={files}
        setFiles={setFiles}
      />
      {files.length > 0 && (
        <>
          {sources.length > 0 && <PriceList sources={sources} files={files} />}
          <div class="row">
            <ActionButton variant="primary" task={addFiles}>
              Add to the review
            </ActionButton>
          </div>
        </>
      )}
    </Card>
  );
}

function AddQuery({ sources }: { sources: Source[] }) {
  const { params, href, spec, sourceSpecs, refetchSpec } = useSession();
  const form = useDraftForm(`${href}:query`, EMPTY_QUERY);
  const action = useAction();
  const addQuery = () =>
    api.post("sessions/{session}/queries", params, { body: buildQuery(form.values, sources) }).then(form.reset);
  const setGeneratedQueries = (generated_queries: boolean) =>
    action.run(() => api.patch("sessions/{session}", params, { body: { generated_queries } }).then(refetchSpec));
  const getSourceSpec = ({ name }: Source) => sourceSpecs.find(({ type }) => type === name) ?? { type: name };
  return (
    <Card title="Add a search">
      <Form action={action} onSubmit={addQuery}>
        <QueryFields form={form} sources={sources} getSourceSpec={getSourceSpec} />
        {form.values.text.trim() && <PriceList sources={sources} queries={[form.values]} />}
        <ErrorNotice error={action.error} />
        <div class="row">
          <Button variant="primary">Run the search</Button>
        </div>
      </Form>
      <GeneratedQueriesField value={spec.generated_queries ?? false} onChange={setGeneratedQueries} />
    </Card>
  );
}

export function YieldPage() {
  const { status } = useSession();
  const { findSource } = useCatalog();
  const sources = status.sources.flatMap(({ type }) => findSource(type) ?? []);
  return (
    <>
      <StateNotice />
      <QueryView query={useSessionQuery("yield", {})}>{(reply) => <YieldTables {...reply} />}</QueryView>
      {useWriteAccess() && (
        <div class="columns top-aligned">
          <AddFiles sources={sources} />
          {sources.some((source) => source.can_search) && <AddQuery sources={sources} />}
        </div>
      )}
    </>
  );
}
