import { useState } from "preact/hooks";
import type { DecisionLabel, Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatTime } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraftForm } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { Dialog } from "../../ui/dialog";
import { ErrorNotice } from "../../ui/feedback";
import { createOptions, Form, RadioGroup, Select, TextArea } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { Paginated } from "../../ui/paginated";
import { LabelTag, NodeLink, NodeName } from "../nodes/node-name";
import { FAST_REFRESH_MS, useSession } from "../session/context";
import { getChangedNote, useDecide } from "./use-decide";

type Decision = Schema<"Decision">;

const LABEL_OPTIONS = [
  { value: "target", name: "Relevant" },
  { value: "other", name: "Not relevant" },
  { value: "maybe", name: "Maybe" },
  { value: "none", name: "Withdraw" },
] as const;

const getNodeSummary = (decision: Decision) => ({ ...decision, id: decision.node });

function DecisionEditor({
  decision,
  onSaved,
  onClose,
}: {
  decision: Decision;
  onSaved: () => void;
  onClose: () => void;
}) {
  const form = useDraftForm<{ label: NonNullable<DecisionLabel> | "none"; note: string; reason: string }>(
    `${useSession().href}:decision:${decision.node}:${decision.event}`,
    { label: decision.label ?? "none", note: decision.note ?? "", reason: decision.reason ?? "" },
  );
  const reasons = useSession().spec.exclusion_reasons ?? [];
  const sendDecision = useDecide();
  const action = useAction();
  const saveDecision = async () => {
    const { label, note, reason } = form.values;
    await sendDecision({
      node: decision.node,
      label: label === "none" ? null : label,
      reason: label === "other" && reasons.includes(reason) ? reason : undefined,
      expected_label: decision.label,
      note: getChangedNote(note, decision.note),
    });
    form.reset();
    onSaved();
  };
  return (
    <Dialog title="Change a decision" onClose={onClose}>
      <Form action={action} onSubmit={saveDecision}>
        <NodeName node={getNodeSummary(decision)} />
        <RadioGroup variant="segments" label="Decision" options={LABEL_OPTIONS} {...bindField(form, "label")} />
        {form.values.label === "other" && reasons.length > 0 && (
          <Select
            label="Reason"
            options={[{ value: "", name: "None" }, ...createOptions(reasons)]}
            {...bindField(form, "reason")}
          />
        )}
        <TextArea label="Note" {...bindField(form, "note")} />
        <ErrorNotice error={action.error} />
        <div class="row">
          <Button variant="primary">Save</Button>
          <span class="hint">Decided {formatTime(decision.at)}</span>
        </div>
      </Form>
    </Dialog>
  );
}

export function DecisionHistory() {
  const { params, version } = useSession();
  const [editedDecision, setEditedDecision] = useState<Decision>();
  const [editCount, setEditCount] = useState(0);
  // A changed decision becomes the newest, so the list returns to its first page to show it.
  const showEditedDecision = () => {
    setEditedDecision(undefined);
    setEditCount((count) => count + 1);
  };
  return (
    <Card title="Your decisions">
      <Paginated
        key={editCount}
        label="decisions"
        route="sessions/{session}/labels"
        params={{ ...params, limit: 6, latest: true }}
        cursorParam="before"
        version={version}
        intervalMs={FAST_REFRESH_MS}
      >
        {({ labels }) =>
          labels.length === 0 ? (
            <p class="hint">Each is saved at once, and can be changed here.</p>
          ) : (
            <ol class="list compact">
              {labels.map((decision) => (
                <li key={decision.node}>
                  <div class="stack tight">
                    <NodeLink node={getNodeSummary(decision)} />
                    {decision.note && <p class="hint">“{decision.note}”</p>}
                    <div class="row">
                      <LabelTag label={decision.label} nullText="Withdrawn" />
                      {decision.reason && <span class="hint">{decision.reason}</span>}
                      <Button variant="subtle" onClick={() => setEditedDecision(decision)}>
                        Change
                      </Button>
                    </div>
                  </div>
                </li>
              ))}
            </ol>
          )
        }
      </Paginated>
      {editedDecision && (
        <DecisionEditor
          decision={editedDecision}
          onSaved={showEditedDecision}
          onClose={() => setEditedDecision(undefined)}
        />
      )}
    </Card>
  );
}
