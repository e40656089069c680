import { useEffect } from "preact/hooks";
import { bindField, getNestedForm, parseOptionalNumber } from "../../lib/form";
import { useQuery } from "../../lib/use-query";
import { Checkbox, NumberField, RadioGroup, TextArea, TextField, type Option } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";
import { ClassPicker, getDefaultClass } from "../graphs/class-picker";
import { ExclusionReasonsField } from "../review/reasons";
import type { SeedRow } from "../seeds/seed-rows";
import { getWebhookSecretName, SecretField } from "../settings/credentials";
import { TokenBudgetField } from "./limit-fields";
import { LlmFields, MAX_TRIAL_RECORDS } from "./llm-fields";
import { canUseEmbeddings, type JudgeChoice, type SessionForm } from "./session-form";

interface Props {
  form: SessionForm;
}

export const JUDGE_OPTIONS: Option<JudgeChoice>[] = [
  { value: "human", name: "I read each one", hint: "Every decision re-ranks what comes next" },
  { value: "model", name: "I train a model", hint: "It asks me about a few, and labels the rest" },
  { value: "llm", name: "A language model", hint: "It applies criteria that I write" },
  { value: "keywords", name: "Keywords decide", hint: "Relevant if the text is about them" },
  { value: "regex", name: "A pattern", hint: "A regular expression" },
  { value: "field", name: "A field", hint: "An attribute has a value" },
  { value: "webhook", name: "My own service", hint: "A webhook answers" },
];

function FieldJudgeFields({ form }: Props) {
  const graphId = form.values.sourceValues.graph?.options.graph;
  const graph = useQuery("graphs/{graph}", graphId ? { graph: graphId } : null).data;
  const hasUnknownColumn = graph && graph.columns.length > 0 && !graph.columns.includes(form.values.nodeClass.column);
  useEffect(() => {
    if (hasUnknownColumn) form.update({ nodeClass: getDefaultClass(graph) });
  });
  if (graph) return <ClassPicker graph={graph} {...bindField(form, "nodeClass")} />;
  const classForm = getNestedForm(form, "nodeClass");
  return (
    <div class="field-grid">
      <TextField label="Field" required {...bindField(classForm, "column")} />
      <TextField label="Relevant value" required {...bindField(classForm, "value")} />
    </div>
  );
}

function WebhookFields({ form }: Props) {
  const settings = useQuery("settings", {});
  const secretName = getWebhookSecretName(form.values.webhookUrl);
  return (
    <>
      <TextField label="Address of the webhook" type="url" required {...bindField(form, "webhookUrl")} />
      <div class="field-grid">
        <TextField
          label="Header for its secret"
          hint="Optional, such as Authorization."
          {...bindField(form, "secretHeader")}
        />
        <TextField
          label="Word before the secret"
          hint="Optional, such as Bearer."
          {...bindField(form, "secretPrefix")}
        />
      </div>
      {secretName && form.values.secretHeader.trim() && (
        <SecretField
          name={secretName}
          label="The webhook's secret"
          isSet={settings.data?.secrets.includes(secretName) ?? false}
          onSaved={settings.refetch}
        />
      )}
    </>
  );
}

function LlmJudgeFields({ form, seedRows }: Props & { seedRows: SeedRow[] }) {
  const { criteria, nodes, maxDepth, queries } = form.values;
  const importedRecords = form.imports.files.flatMap(({ records }) => records);
  const seedRecords = seedRows.flatMap(({ result }) =>
    result?.text ? { id: result.id, title: result.title, text: result.text } : [],
  );
  const fetchesMore = form.sources.length > 0 && (maxDepth !== "0" || queries.length > 0);
  const fetchCount = fetchesMore ? parseOptionalNumber(nodes) : seedRows.length;
  return (
    <>
      <LlmFields
        judge={{ type: "llm", criteria }}
        onCriteriaChange={(text) => form.update({ criteria: text })}
        trialRecords={[...seedRecords, ...importedRecords.slice(0, MAX_TRIAL_RECORDS)].slice(0, MAX_TRIAL_RECORDS)}
        maxRecordCount={fetchCount === undefined ? null : importedRecords.length + fetchCount}
      />
      <div class="field-grid">
        <TokenBudgetField form={form} />
      </div>
    </>
  );
}

function EmbeddingsField({ form }: Props) {
  const server = useQuery("settings", {}).data?.llm;
  // A draft may still ask for embeddings after their model has been removed.
  if (!server?.embedding_model && !form.values.usesEmbeddings) return null;
  return (
    <Checkbox
      label="Also compare texts by their meaning"
      hint={
        server?.embedding_model
          ? `Your keywords, your description and the start of every text are sent to ${server.url}.`
          : "This needs an embedding model in the settings."
      }
      {...bindField(form, "usesEmbeddings")}
    />
  );
}

function TeamFields({ form }: Props) {
  return (
    <Disclosure
      title="Several reviewers, and reasons for exclusion"
      isOpen={form.values.reviewersPerRecord !== "1" || form.values.reasons !== ""}
    >
      <div class="field-grid">
        <NumberField
          label="Reviewers for each record"
          max={5}
          hint={
            <>
              With more than one, none sees another's decision first.{" "}
              <a href="#/settings">Invite them in the settings</a>.
            </>
          }
          {...bindField(form, "reviewersPerRecord")}
        />
        <ExclusionReasonsField {...bindField(form, "reasons")} />
      </div>
    </Disclosure>
  );
}

export function JudgeStep({ form, seedRows }: Props & { seedRows: SeedRow[] }) {
  const { judge } = form.values;
  const minMatchesField = (
    <NumberField
      label="Least number of matches"
      placeholder={judge === "keywords" ? "Enough to be about them" : "1"}
      {...bindField(form, "minMatches")}
    />
  );
  const keywordsField = (
    <TextField
      label="Keywords"
      required={judge === "keywords"}
      placeholder="insulin pump, type 1 diabetes"
      hint={`Words or phrases, separated by commas. ${judge === "keywords" ? "Any of them counts." : "They are highlighted, and guide the first steps."}`}
      {...bindField(form, "keywords")}
    />
  );
  return (
    <Card title="3. What counts as relevant">
      <RadioGroup variant="cards" label="Judge" options={JUDGE_OPTIONS} {...bindField(form, "judge")} />
      {judge === "regex" && (
        <div class="field-grid">
          <TextField label="Pattern" required hint="Letter case is ignored." {...bindField(form, "pattern")} />
          {minMatchesField}
        </div>
      )}
      {judge === "llm" && <LlmJudgeFields form={form} seedRows={seedRows} />}
      {judge === "field" && <FieldJudgeFields form={form} />}
      {judge === "webhook" && <WebhookFields form={form} />}
      {judge === "keywords" ? (
        <div class="field-grid">
          {keywordsField}
          {minMatchesField}
        </div>
      ) : (
        keywordsField
      )}
      <TextArea
        label="What are you looking for?"
        rows={2}
        placeholder="Optional: a sentence or two, such as your inclusion criteria"
        {...bindField(form, "description")}
      />
      {canUseEmbeddings(form) && <EmbeddingsField form={form} />}
      {judge === "human" && form.workflow === "review" && <TeamFields form={form} />}
    </Card>
  );
}
