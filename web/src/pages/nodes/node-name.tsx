import { useContext } from "preact/hooks";
import type { DecisionLabel, NodeSummary } from "../../api/types";
import { Icon } from "../../ui/icon";
import { HighlightedText } from "../../ui/text";
import { SessionContext } from "../session/context";
import { formatByline, getNodeName, LABEL_NAMES } from "./node-text";

const LABEL_ICONS = { target: "check", other: "cross", maybe: "question", skip: "skip" } as const;

interface Props {
  node: NodeSummary;
  keywords?: string[];
}

/** Every view names a node through this component, so a retracted paper is marked in all of them. */
export function NodeName({ node, keywords = [] }: Props) {
  return (
    <span dir="auto">
      {Boolean(node.retracted ?? node.attrs?.retracted) && (
        <>
          <span class="tag error">Retracted</span>{" "}
        </>
      )}
      <HighlightedText text={getNodeName(node)} keywords={keywords} />
    </span>
  );
}

/** Within a session, the name opens the node's details. */
export function NodeLink(props: Props) {
  const session = useContext(SessionContext);
  if (!session) return <NodeName {...props} />;
  return (
    <button type="button" class="link" onClick={() => session.openNode(props.node.id)}>
      <NodeName {...props} />
    </button>
  );
}

export function Byline({ node }: Props) {
  return <p class="hint">{formatByline(node)}</p>;
}

export function LabelTag({ label, nullText = "No label" }: { label: DecisionLabel; nullText?: string }) {
  return (
    <span class={`tag ${label ?? ""}`}>
      {label && <Icon name={LABEL_ICONS[label]} />}
      {label ? LABEL_NAMES[label] : nullText}
    </span>
  );
}
