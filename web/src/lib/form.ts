/** A form's values, and the function that changes some of them. */
export interface FormState<Values> {
  values: Values;
  update: (changes: Partial<Values>) => void;
}

/** Returns the props that connect a control to one of the form's values. */
export const bindField = <Values, Key extends keyof Values>({ values, update }: FormState<Values>, key: Key) => ({
  value: values[key],
  onChange: (value: Values[Key]) => update({ [key]: value } as unknown as Partial<Values>),
});

/** Returns a form for an object that is one value of `form`. */
export function getNestedForm<Values, Key extends keyof Values>(
  form: FormState<Values>,
  key: Key,
): FormState<Values[Key]> {
  const { value, onChange } = bindField(form, key);
  return { values: value, update: (changes) => onChange({ ...value, ...changes }) };
}

/** Returns undefined for an empty field. */
export const parseOptionalNumber = (text: string) => (text.trim() === "" ? undefined : Number(text));
