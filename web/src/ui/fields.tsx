import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Action } from "../lib/use-action";

export interface ControlProps<Value> {
  label: string;
  hint?: ComponentChildren;
  value: Value;
  onChange: (value: Value) => void;
}

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  children: (attributes: { id: string; "aria-describedby": string | undefined }) => ComponentChildren;
}

function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export interface TextProps extends ControlProps<string> {
  placeholder?: string;
  required?: boolean;
}

interface InputProps extends TextProps {
  type?: "text" | "url" | "password" | "search" | "date" | "number";
  min?: number;
  max?: number;
  step?: "any";
  onEnter?: () => void;
}

export function TextField({ label, hint, onChange, onEnter, type = "text", ...inputProps }: InputProps) {
  const handleKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing || !onEnter) return;
    event.preventDefault();
    onEnter();
  };
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <input
          {...attributes}
          {...inputProps}
          // Preact's types accept one input type at a time, not a union.
          {...({ type } as { type: "text" })}
          autocomplete={type === "password" ? "new-password" : "off"}
          onInput={(event) => onChange(event.currentTarget.value)}
          onKeyDown={handleKeyDown}
        />
      )}
    </Field>
  );
}

export function NumberField({ min = 1, ...props }: Omit<InputProps, "type">) {
  return <TextField {...props} type="number" min={min} />;
}

export function TextArea({ label, hint, onChange, rows = 3, ...inputProps }: TextProps & { rows?: number }) {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <textarea
          {...attributes}
          {...inputProps}
          rows={rows}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export interface Option<Value extends string = string> {
  value: Value;
  name: string;
  hint?: string | null;
}

type OptionsProps<Value extends string> = ControlProps<Value> & { options: readonly Option<Value>[] };

export const createOptions = (values: string[]): Option[] => values.map((value) => ({ value, name: value }));

export function Select<Value extends string>(props: OptionsProps<Value> & { required?: boolean }) {
  const { label, hint, value, onChange, options, required } = props;
  return (
    <Field label={label} hint={hint ?? options.find((option) => option.value === value)?.hint}>
      {(attributes) => (
        <select
          {...attributes}
          value={value}
          required={required}
          onChange={(event) => onChange(event.currentTarget.value as Value)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function RadioGroup<Value extends string>(props: OptionsProps<Value> & { variant: "cards" | "segments" }) {
  const groupName = useId();
  return (
    <div class={`radio-${props.variant}`} role="radiogroup" aria-label={props.label}>
      {props.options.map(({ value, name, hint }) => (
        <label key={value}>
          <input type="radio" name={groupName} checked={value === props.value} onChange={() => props.onChange(value)} />
          <strong>{name}</strong>
          {hint && <small>{hint}</small>}
        </label>
      ))}
    </div>
  );
}

export function Checkbox({ label, hint, value, onChange }: ControlProps<boolean>) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function CheckboxGroup({
  label,
  options,
  value: selected,
  onChange,
}: ControlProps<string[]> & { options: Option[] }) {
  const toggleValue = (value: string) =>
    onChange(selected.includes(value) ? selected.filter((other) => other !== value) : [...selected, value]);
  return (
    <fieldset class="checkbox-group">
      <legend>{label}</legend>
      {options.map(({ value, name, hint }) => (
        <label key={value} title={hint ?? undefined}>
          <input type="checkbox" checked={selected.includes(value)} onChange={() => toggleValue(value)} />
          {name}
        </label>
      ))}
    </fieldset>
  );
}

interface FormProps {
  action: Action;
  onSubmit: () => Promise<unknown>;
  /** Stops Enter in a field from submitting a long form that is only partly filled in. */
  ignoresEnter?: boolean;
  children: ComponentChildren;
}

export function Form({ action, onSubmit, ignoresEnter, children }: FormProps) {
  return (
    <form
      class="stack"
      onKeyDown={(event) => {
        const isInField = event.target instanceof HTMLInputElement && event.target.type !== "file";
        if (ignoresEnter && isInField && event.key === "Enter") event.preventDefault();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        action.run(onSubmit);
      }}
    >
      {children}
    </form>
  );
}
