import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Status } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatValue } from "../../lib/format";
import { navigateTo } from "../../lib/route";
import { useAction } from "../../lib/use-action";
import { useDraftForm } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { DeleteButton } from "../../ui/dialog";
import { ErrorNotice } from "../../ui/feedback";
import { Form, TextField } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { BudgetFields, buildLimits, TokenBudgetField, TuningFields } from "../new/limit-fields";
import { ExclusionReasonsField, parseReasons } from "../review/reasons";
import { useSession } from "./context";
import { JudgeForm } from "./judge-form";

const getFormValues = ({ name, budget, stop, strategy, concurrency, max_depth }: Status) => ({
  name: name ?? "",
  nodes: formatValue(budget.nodes),
  requests: formatValue(budget.requests),
  credits: formatValue(budget.credits),
  tokens: formatValue(budget.tokens),
  stopTargets: formatValue(stop.targets),
  stopMisses: formatValue(stop.misses_in_a_row),
  stopRecall: stop.recall == null ? "" : formatValue(Math.round(stop.recall * 1e4) / 100),
  maxDepth: formatValue(max_depth),
  concurrency: formatValue(concurrency),
  strategy,
});

function LimitsForm() {
  const { params, href, status, spec, refetchSpec, workflow } = useSession();
  const sources = status.sources.map(({ type }) => type).map(useCatalog().findSource);
  const form = useDraftForm(`${href}:limits`, {
    ...getFormValues(status),
    reasons: spec.exclusion_reasons?.join("\n") ?? "",
  });
  const [isSaved, setSaved] = useState(false);
  const action = useAction();
  const saveLimits = async () => {
    const { name, strategy } = form.values;
    // Naming the same strategy again would reset its options.
    const body = {
      ...buildLimits(form.values),
      name,
      exclusion_reasons: parseReasons(form.values.reasons),
      strategy: strategy === status.strategy ? undefined : strategy,
    };
    await api.patch("sessions/{session}", params, { body });
    refetchSpec();
    form.reset();
    setSaved(true);
  };
  return (
    <Form action={action} onSubmit={saveLimits}>
      <TextField label="Name" {...bindField(form, "name")} />
      <BudgetFields form={form} hasPrices={sources.some((source) => source?.prices)} />
      <div class="field-grid">
        <TuningFields form={form} workflow={workflow} />
        {(status.judge === "llm" || form.values.tokens !== "") && <TokenBudgetField form={form} />}
      </div>
      {workflow === "review" && <ExclusionReasonsField {...bindField(form, "reasons")} />}
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button variant="primary">Save</Button>
        <span role="status">{isSaved && Object.keys(form.changes).length === 0 && "Saved."}</span>
      </div>
    </Form>
  );
}

export function AdjustPage() {
  const { params } = useSession();
  return (
    <div class="columns top-aligned">
      <Card title="Budget and limits" hint="A stopped session continues when its limits allow more.">
        <LimitsForm />
      </Card>
      <div class="stack">
        <Card title="What counts as relevant">
          <JudgeForm />
        </Card>
        <Card title="Delete" hint="Export what you need first.">
          <div class="row">
            <DeleteButton
              noun="session"
              consequence="All that it fetched, and every label and note, is removed."
              onDelete={() => api.delete("sessions/{session}", params).then(() => navigateTo("#/"))}
            />
          </div>
        </Card>
      </div>
    </div>
  );
}
