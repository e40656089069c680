import { bindField } from "../../lib/form";
import { Checkbox, RadioGroup, Select } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";
import { BudgetFields, TuningFields } from "./limit-fields";
import type { SessionForm } from "./session-form";

const EXPANSION_OPTIONS = [
  { value: "all", name: "everything that is fetched" },
  { value: "targets", name: "seeds and relevant ones only" },
] as const;

export function ReachStep({ form }: { form: SessionForm }) {
  const { workflow, sources, values } = form;
  const isReview = workflow === "review";
  // Each option's value is a `maxDepth`.
  const depthOptions = [
    { value: "", name: "Follow the best leads", hint: "As many links away as they go, within a budget" },
    {
      value: "1",
      name: "Complete one round",
      hint: `Rank every direct ${isReview ? "reference and citer" : "link"}, and go no deeper`,
    },
    ...(isReview ? [{ value: "0", name: "Follow no citations yet", hint: "Screen files and searches first" }] : []),
  ];
  return (
    <Card title="4. How far to go">
      {sources.length > 0 && (
        <>
          <RadioGroup variant="cards" label="Reach" options={depthOptions} {...bindField(form, "maxDepth")} />
          <BudgetFields form={form} hasPrices={sources.some(({ prices }) => prices)} />
        </>
      )}
      <Disclosure title="Stop rules and strategy">
        <div class="field-grid">
          <TuningFields form={form} workflow={workflow} />
          <Select
            label="Follow the links of"
            options={EXPANSION_OPTIONS}
            value={values.expand || (sources[0]?.expand ?? "targets")}
            onChange={(expand) => form.update({ expand })}
          />
        </div>
        <Checkbox label="Start paused" {...bindField(form, "isPaused")} />
      </Disclosure>
    </Card>
  );
}
