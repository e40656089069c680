import { splitList } from "../../lib/format";
import { TextArea, type ControlProps } from "../../ui/fields";

export const parseReasons = (text: string) => splitList(text, /\n/);

export function ExclusionReasonsField(props: Pick<ControlProps<string>, "value" | "onChange">) {
  return (
    <TextArea
      {...props}
      label="Reasons for exclusion"
      placeholder={"Wrong population\nWrong study design"}
      hint="One on each line, at most nine. The keys 1 to 9 exclude a record with a reason."
    />
  );
}
