import { useContext } from "preact/hooks";
import { api } from "../../api/client";
import type { JobSubject, Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { capitalizeText, formatSentence, formatValue } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraftForm } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { ErrorNotice } from "../../ui/feedback";
import { Checkbox, createOptions, Form, Select, TextField } from "../../ui/fields";
import { Disclosure } from "../../ui/layout";
import { SessionContext } from "../session/context";
import { NodePicker } from "./node-picker";
import type { Question } from "./questions";

type MethodOption = Schema<"MethodOption">;

export interface AnalysisContext {
  draftKey: string;
  subject: JobSubject;
  question: Question;
  /** The methods that answer the question. */
  methods: Schema<"Method">[];
  /** The initial value of the option `node`. */
  nodeId: string | null;
}

function OptionField({
  option,
  value,
  onChange,
}: {
  option: MethodOption;
  value: string;
  onChange: (value: string) => void;
}) {
  const { name, type, required } = option;
  const labels = { label: capitalizeText(name.replaceAll("_", " ")), hint: formatSentence(option.summary) };
  const defaultText = formatValue(option.default);
  if (type === "boolean")
    return (
      <Checkbox {...labels} value={(value || defaultText) === "true"} onChange={(isOn) => onChange(String(isOn))} />
    );
  if (type === "choice")
    return (
      <Select
        {...labels}
        options={createOptions(option.choices ?? [])}
        value={value || defaultText}
        onChange={onChange}
      />
    );
  const Control = type === "node" || type === "nodes" ? NodePicker : TextField;
  return <Control {...labels} required={required} placeholder={defaultText} value={value} onChange={onChange} />;
}

/** Text that is not a number is sent unchanged, so that the API's error names it. */
function parseOption({ type }: MethodOption, text: string) {
  if (type === "boolean") return text === "true";
  return (type === "integer" || type === "number") && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function AnalysisForm({
  draftKey,
  subject,
  question,
  methods,
  nodeId,
  onStarted,
}: AnalysisContext & { onStarted: () => void }) {
  // The method `model` needs a session whose strategy gives probabilities, as one with a forecast does.
  const prefersModel = useContext(SessionContext)?.status.forecast && methods.some(({ name }) => name === "model");
  const form = useDraftForm<{ method: string; optionTexts: Partial<Record<string, string>> }>(draftKey, {
    method: prefersModel ? "model" : question.defaultMethod,
    optionTexts: { node: nodeId ?? "" },
  });
  const { method, optionTexts } = form.values;
  const action = useAction();
  const options = methods.find(({ name }) => name === method)?.options ?? [];
  const mainNames = [...(question.mainOptions ?? []), ...("graph" in subject ? (question.mainGraphOptions ?? []) : [])];
  const isMainOption = (option: MethodOption) => option.required || mainNames.includes(option.name);

  const startAnalysis = async () => {
    const entries = options.flatMap((option) => {
      const text = optionTexts[option.name]?.trim();
      return text ? [[option.name, parseOption(option, text)] as const] : [];
    });
    await api.post("analyses", {}, { body: { ...subject, method, options: Object.fromEntries(entries) } });
    onStarted();
  };
  const renderOption = (option: MethodOption) => (
    <OptionField
      key={option.name}
      option={option}
      value={optionTexts[option.name] ?? ""}
      onChange={(text) => form.update({ optionTexts: { ...optionTexts, [option.name]: text } })}
    />
  );
  const methodOptions = methods
    .filter(({ name }) => name !== "model" || "session" in subject)
    .map(({ name, summary }) => ({ value: name, name, hint: formatSentence(summary) }));
  const methodField = <Select label="Method" options={methodOptions} {...bindField(form, "method")} />;
  const isSampling = question.kind === "sample";

  return (
    <Form action={action} onSubmit={startAnalysis}>
      {isSampling && methodField}
      {options.filter(isMainOption).map(renderOption)}
      <Disclosure title={isSampling ? "Options" : "Method and options"}>
        {!isSampling && methodField}
        <div class="field-grid">{options.filter((option) => !isMainOption(option)).map(renderOption)}</div>
      </Disclosure>
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button variant="primary">{isSampling ? "Draw a sample" : "Find out"}</Button>
      </div>
    </Form>
  );
}
