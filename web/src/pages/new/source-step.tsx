import type { Schema, Source } from "../../api/types";
import { bindField, type FormState } from "../../lib/form";
import { formatValue } from "../../lib/format";
import { useQuery } from "../../lib/use-query";
import { Checkbox, CheckboxGroup, NumberField, Select, TextField, type ControlProps } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { getGraphName } from "../graphs/class-picker";
import { ContactField, SourceSecrets } from "../settings/credentials";
import { DEFAULT_SOURCE_VALUES, type SessionForm, type SourceValues } from "./session-form";

function GraphSelect(props: ControlProps<string>) {
  const graphs = useQuery("graphs", {}).data?.graphs ?? [];
  const options = [
    { value: "", name: "Choose…" },
    ...graphs.map((graph) => ({ value: graph.id, name: getGraphName(graph) })),
  ];
  return <Select {...props} required options={options} hint={<a href="#/graphs">Upload a graph</a>} />;
}

function OptionField({ option, form }: { option: Schema<"SourceOption">; form: FormState<SourceValues> }) {
  const { name, type, required, min, max } = option;
  const { options } = form.values;
  const defaultText = formatValue(option.default);
  const control: ControlProps<string> = {
    label: option.title,
    value: options[name] ?? "",
    onChange: (value) => form.update({ options: { ...options, [name]: value } }),
  };
  const effectiveValue = control.value || defaultText;
  switch (type) {
    case "graph":
      return <GraphSelect {...control} />;
    case "choice": {
      const choices = (option.choices ?? []).map(({ value, title }) => ({ value, name: title }));
      return <Select {...control} options={choices} value={effectiveValue} />;
    }
    case "boolean":
      return (
        <Checkbox {...control} value={effectiveValue === "true"} onChange={(isOn) => control.onChange(String(isOn))} />
      );
    case "integer":
      return <NumberField {...control} required={required} min={min} max={max} placeholder={defaultText} />;
    default:
      return <TextField {...control} required={required} placeholder={defaultText} />;
  }
}

function SourceOptions({ source, form }: { source: Source; form: SessionForm }) {
  const { sourceValues } = form.values;
  const values = sourceValues[source.name] ?? DEFAULT_SOURCE_VALUES;
  const sourceForm: FormState<SourceValues> = {
    values,
    update: (changes) => form.update({ sourceValues: { ...sourceValues, [source.name]: { ...values, ...changes } } }),
  };
  const renderOptions = (isAdvanced: boolean) =>
    source.options
      .filter((option) => option.advanced === isAdvanced)
      .map((option) => <OptionField key={option.name} option={option} form={sourceForm} />);
  return (
    <div class="stack" role="group" aria-label={`Options of ${source.title}`}>
      {form.sources.length > 1 && <h3>{source.title}</h3>}
      <div class="field-grid">{renderOptions(false)}</div>
      <Disclosure title={source.secrets.length > 0 ? "API key and more options" : "More options"}>
        <SourceSecrets source={source} />
        <div class="field-grid">
          {renderOptions(true)}
          {source.kind !== "graph" && (
            <NumberField
              label="Milliseconds between requests to a host"
              placeholder="The source's default"
              min={0}
              {...bindField(sourceForm, "delayMs")}
            />
          )}
        </div>
      </Disclosure>
    </div>
  );
}

export function SourceStep({ form }: { form: SessionForm }) {
  const { contact_set, refetch } = useCatalog();
  const options = form.availableSources.map(({ name, title, summary }) => ({
    value: name,
    name: title,
    hint: summary,
  }));
  const isReview = form.workflow === "review";
  return (
    <Card
      title="1. Where to look"
      hint={
        isReview &&
        "Indexes supply citations, missing abstracts and searches. To screen only your own files, choose none."
      }
    >
      {isReview ? (
        <CheckboxGroup label="Indexes" options={options} {...bindField(form, "sourceNames")} />
      ) : (
        options.length > 1 && (
          <Select
            label="Source"
            options={options}
            value={form.values.sourceNames[0] ?? ""}
            onChange={(name) => form.update({ sourceNames: [name] })}
          />
        )
      )}
      {!contact_set && form.sources.some((source) => source.needs_contact) && (
        <ContactField savedContact="" onSaved={refetch} />
      )}
      {form.sources.map((source) => (
        <SourceOptions key={source.name} source={source} form={form} />
      ))}
    </Card>
  );
}
