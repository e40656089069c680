import type { Schema } from "../../api/types";
import { LabelTag } from "./node-name";

/** A language model's answer, with its reason. */
export function JudgmentView({ judgment: { answer, reason, model } }: { judgment: Schema<"Judgment"> }) {
  return (
    <p class="hint" dir="auto">
      <LabelTag label={answer === "unsure" ? null : answer} nullText="Unsure" /> {model}: “{reason}”
    </p>
  );
}
