import type { DecisionLabel, SessionNode } from "../../api/types";
import { ActionButton } from "../../ui/button";
import { useDecide } from "./use-decide";

const BUTTONS: [DecisionLabel, string][] = [
  ["target", "Mark relevant"],
  ["other", "Mark not relevant"],
  [null, "Withdraw"],
];

/** Sets, changes or withdraws the reviewer's decision on a node. */
export function DecisionButtons({ node }: { node: SessionNode }) {
  const sendDecision = useDecide();
  const currentLabel = node.decision?.label ?? null;
  return BUTTONS.map(([label, name]) => (
    <ActionButton
      key={name}
      disabled={label === currentLabel}
      task={() => sendDecision({ node: node.id, label, expected_label: currentLabel })}
    >
      {name}
    </ActionButton>
  ));
}
