import { api, hasStatus } from "../../api/client";
import type { DecisionLabel, Schema } from "../../api/types";
import { requestConfirmation } from "../../ui/dialog";
import { LabelTag, NodeName } from "../nodes/node-name";
import { useSession } from "../session/context";

function confirmOverwrite(node: Schema<"NodeDetail">) {
  return requestConfirmation({
    title: "This record was decided elsewhere",
    message: (
      <>
        <NodeName node={node} />
        <p>
          Since this page showed it, its decision has become{" "}
          <LabelTag label={node.decision?.label ?? null} nullText="Withdrawn" />
        </p>
        {node.decision?.note && <p class="hint">“{node.decision.note}”</p>}
      </>
    ),
    confirmLabel: "Replace it with mine",
    cancelLabel: "Keep that decision",
  });
}

/** `expected_label` is the decision that the user saw. Without `note`, the record keeps its note. */
type DecisionRequest = Schema<"DecisionRequest"> & { node: string; expected_label: DecisionLabel };

/**
 * Returns the function through which every decision is sent. If the record's decision has changed meanwhile, it asks
 * the user. It resolves to the request that was stored, or to undefined if the user kept the other decision.
 */
export function useDecide() {
  const { params } = useSession();
  return async function sendDecision(body: DecisionRequest): Promise<DecisionRequest | undefined> {
    try {
      await api.post("sessions/{session}/labels", params, { body });
      return body;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const node = await api.get("sessions/{session}/node", { ...params, id: body.node });
      const currentLabel = node.decision?.label ?? null;
      if (currentLabel === body.expected_label) throw error;
      if (await confirmOverwrite(node)) return sendDecision({ ...body, expected_label: currentLabel });
    }
  };
}

/** Returns the `note` of a request: undefined unless the user changed it. */
export const getChangedNote = (text: string, storedNote?: string | null) =>
  text.trim() === (storedNote ?? "").trim() ? undefined : text.trim();
