import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatQuantity } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraftForm } from "../../lib/use-draft";
import { useQuery } from "../../lib/use-query";
import { Button } from "../../ui/button";
import { ErrorNotice } from "../../ui/feedback";
import { Checkbox, Form, Select } from "../../ui/fields";
import { JUDGE_OPTIONS } from "../new/judge-step";
import { LlmFields, MAX_TRIAL_RECORDS } from "../new/llm-fields";
import { useSession } from "./context";

const SELECTABLE_JUDGES = ["human", "model", "llm"];

/** Replaces a session's judge, or the criteria of its language model. */
export function JudgeForm() {
  const { params, href, status, spec, refetchSpec } = useSession();
  const llmJudge = typeof spec.judge === "object" && spec.judge.type === "llm" ? spec.judge : undefined;
  const form = useDraftForm(`${href}:judge`, {
    type: status.judge,
    criteria: llmJudge?.criteria ?? "",
    judgesAgain: false,
  });
  const { type, criteria, judgesAgain } = form.values;
  const samples = useQuery("sessions/{session}/nodes", type === "llm" ? { ...params, limit: MAX_TRIAL_RECORDS } : null);
  const [isSaved, setSaved] = useState(false);
  const action = useAction();
  const options = [
    ...(SELECTABLE_JUDGES.includes(status.judge)
      ? []
      : [{ value: status.judge, name: `The present one (${status.judge})` }]),
    ...JUDGE_OPTIONS.filter(({ value }) => SELECTABLE_JUDGES.includes(value)),
  ];
  const newLlmJudge: Schema<"LlmJudge"> = { ...llmJudge, type: "llm", criteria };
  const hasChanged = type !== status.judge || (type === "llm" && criteria !== llmJudge?.criteria);
  const changeJudge = async () => {
    const judge = type === "llm" ? newLlmJudge : type === "model" ? "model" : "human";
    await api.patch("sessions/{session}", params, { body: { judge, judge_again: judgesAgain } });
    refetchSpec();
    form.reset();
    setSaved(true);
  };
  const nodeBudget = status.budget.nodes;
  return (
    <Form action={action} onSubmit={changeJudge}>
      <Select label="Judge" options={options} {...bindField(form, "type")} />
      {type === "llm" && (
        <LlmFields
          judge={newLlmJudge}
          onCriteriaChange={(text) => form.update({ criteria: text })}
          trialRecords={samples.data?.nodes.map(({ id, title, text }) => ({ id, title, text })) ?? []}
          maxRecordCount={
            (judgesAgain ? status.fetched : 0) + Math.min(status.frontier, nodeBudget ?? Infinity) || null
          }
        />
      )}
      {hasChanged && (
        <Checkbox
          label={`Judge the ${formatQuantity(status.fetched, "fetched record")} again`}
          hint="Decisions by a person are kept either way."
          {...bindField(form, "judgesAgain")}
        />
      )}
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button disabled={!hasChanged}>Change the judge</Button>
        <span role="status">{isSaved && !hasChanged && "The judge is changed."}</span>
      </div>
    </Form>
  );
}
