import { useEffect } from "preact/hooks";
import { api } from "../../api/client";
import type { Source } from "../../api/types";
import { bindField } from "../../lib/form";
import { navigateTo } from "../../lib/route";
import { useAction } from "../../lib/use-action";
import { Button } from "../../ui/button";
import { requestConfirmation } from "../../ui/dialog";
import { ErrorNotice, Notice } from "../../ui/feedback";
import { Form, TextField } from "../../ui/fields";
import { Card, Page } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { PriceList } from "../search/price";
import { isUsable } from "../seeds/seed-rows";
import { useSeeds } from "../seeds/use-seeds";
import { getWebhookSecretName } from "../settings/credentials";
import { getSourceWorkflow, needsReviewer, WORKFLOWS, type Workflow } from "../workflows";
import { EarlierWork } from "./earlier-work";
import { JudgeStep } from "./judge-step";
import { ReachStep } from "./reach-step";
import { buildSessionRequest, useSessionForm } from "./session-form";
import { SourceStep } from "./source-step";
import { StartStep } from "./start-step";

interface Props {
  workflow: Workflow;
  query: URLSearchParams;
}

async function assertWebhookSecret(url: string) {
  const { secrets } = await api.get("settings", {});
  if (!secrets.includes(getWebhookSecretName(url) ?? "")) throw new Error("save the webhook's secret in step 3 first");
}

function NewSessionForm({ workflow, query, fallbackSource }: Props & { fallbackSource: Source }) {
  const form = useSessionForm(workflow, query.get("graph"));
  const { values, sources } = form;
  const seedSource = sources[0] ?? fallbackSource;
  const seeds = useSeeds(`${form.draftKey}:seeds`, seedSource, form.getSourceSpec(seedSource));
  const action = useAction();
  const { clearError } = action;
  useEffect(() => {
    if (seeds.uncheckedCount === 0) clearError();
  }, [seeds.uncheckedCount, clearError]);

  const resetForm = () => {
    form.reset();
    seeds.clearSeeds();
  };
  const confirmReset = async () => {
    const message = <p>All that you entered is removed, including the results of look-ups.</p>;
    if (
      await requestConfirmation({ title: "Clear the form?", message, confirmLabel: "Clear it", cancelLabel: "Keep it" })
    )
      resetForm();
  };
  const startSession = async () => {
    const references = await seeds.collectReferences({ isRequired: workflow !== "review" });
    if (sources.length === 0 && references.length + values.queries.length > 0)
      throw new Error("known papers and searches need an index; choose one in step 1");
    if (values.judge === "webhook" && values.secretHeader.trim()) await assertWebhookSecret(values.webhookUrl);
    if (references.length + values.queries.length + form.imports.files.length === 0)
      throw new Error("add a file, a known paper or a search to start from");
    const { id } = await api.post("sessions", {}, { body: buildSessionRequest(form, references) });
    navigateTo(`#/sessions/${id}${needsReviewer(values.judge) ? "/review" : ""}`);
    resetForm();
  };

  return (
    <Form ignoresEnter action={action} onSubmit={startSession}>
      <SourceStep form={form} />
      <StartStep form={form} seeds={seeds} linksSession={query.get("links")} />
      <JudgeStep form={form} seedRows={seeds.rows} />
      <ReachStep form={form} />
      <EarlierWork form={form} seedRows={seeds.rows} />
      {workflow === "review" && (
        <Card title="What it will cost">
          <PriceList
            sources={sources}
            files={form.imports.files}
            queries={values.queries}
            seedCount={seeds.rows.filter(isUsable).length}
            followsCitations={values.maxDepth !== "0"}
            generatesQueries={values.generatesQueries}
            creditLimit={values.credits}
          />
        </Card>
      )}
      <div class="card">
        <ErrorNotice error={action.error} />
        <div class="field-row">
          <TextField label="Name of the session" placeholder="Optional" {...bindField(form, "name")} />
          <Button onClick={() => void confirmReset()}>Clear the form…</Button>
          <Button variant="primary" icon="play" disabled={action.isPending}>
            Start
          </Button>
        </div>
      </div>
    </Form>
  );
}

export function NewSessionPage(props: Props) {
  const source = useCatalog().sources.find((candidate) => getSourceWorkflow(candidate) === props.workflow);
  return (
    <Page isNarrow title={`New ${WORKFLOWS[props.workflow].name.toLowerCase()}`}>
      {source ? (
        <NewSessionForm {...props} fallbackSource={source} />
      ) : (
        <Notice>Spoor has no source of this kind.</Notice>
      )}
    </Page>
  );
}
