// The limits that a new session and a running one share.
import { bindField, parseOptionalNumber, type FormState } from "../../lib/form";
import { formatSentence } from "../../lib/format";
import { useQuery } from "../../lib/use-query";
import { NumberField, Select } from "../../ui/fields";
import type { Workflow } from "../workflows";

export const DEFAULT_LIMITS = {
  nodes: "1000",
  requests: "",
  credits: "",
  tokens: "",
  stopTargets: "",
  stopMisses: "",
  stopRecall: "",
  maxDepth: "",
  strategy: "guided",
  concurrency: "",
};

type Limits = typeof DEFAULT_LIMITS;

/** An empty field becomes null, which removes the limit. */
export function buildLimits(values: Limits) {
  const parseLimit = (key: keyof Limits) => parseOptionalNumber(values[key]) ?? null;
  const recallPercent = parseLimit("stopRecall");
  return {
    budget: {
      nodes: parseLimit("nodes"),
      requests: parseLimit("requests"),
      credits: parseLimit("credits"),
      tokens: parseLimit("tokens"),
    },
    stop: {
      targets: parseLimit("stopTargets"),
      misses_in_a_row: parseLimit("stopMisses"),
      recall: recallPercent && recallPercent / 100,
    },
    max_depth: parseLimit("maxDepth"),
    concurrency: parseOptionalNumber(values.concurrency),
  };
}

export function BudgetFields({ form, hasPrices }: { form: FormState<Limits>; hasPrices: boolean }) {
  return (
    <div class="field-grid">
      <NumberField
        label="Fetch at most"
        placeholder="No limit"
        hint="Seeds count, and records from files do not. It can be raised later."
        {...bindField(form, "nodes")}
      />
      {(hasPrices || form.values.credits !== "") && (
        <NumberField
          label="Spend at most, in credits"
          placeholder="No limit"
          min={0}
          hint="What the source charges against your allowance."
          {...bindField(form, "credits")}
        />
      )}
    </div>
  );
}

export function TokenBudgetField({ form }: { form: FormState<Limits> }) {
  return <NumberField label="Use at most, in tokens" placeholder="No limit" min={0} {...bindField(form, "tokens")} />;
}

export function TuningFields({ form, workflow }: { form: FormState<Limits>; workflow: Workflow }) {
  const strategies = useQuery("strategies", {}).data?.strategies ?? [];
  const options = strategies.map(({ name, summary }) => ({ value: name, name, hint: formatSentence(summary) }));
  const bindLimit = (key: keyof Limits) => ({ placeholder: "No limit", ...bindField(form, key) });
  return (
    <>
      <NumberField label="Most links from the start" min={0} {...bindLimit("maxDepth")} />
      <NumberField label="Most requests" {...bindLimit("requests")} />
      <NumberField label="Stop after this many relevant" {...bindLimit("stopTargets")} />
      <NumberField label="Stop after this many misses in a row" {...bindLimit("stopMisses")} />
      {(workflow === "review" || form.values.stopRecall !== "") && (
        <NumberField
          label="Stop when the test supports this recall, in %"
          max={100}
          step="any"
          {...bindLimit("stopRecall")}
        />
      )}
      <NumberField
        label="Fetches at a time"
        placeholder="The source's default"
        max={1024}
        {...bindField(form, "concurrency")}
      />
      <Select label="Strategy" options={options} {...bindField(form, "strategy")} />
    </>
  );
}
