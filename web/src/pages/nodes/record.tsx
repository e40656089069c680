import type { SessionNode } from "../../api/types";
import { ExternalLink, HighlightedText } from "../../ui/text";
import { useSession } from "../session/context";
import { NodeName } from "./node-name";
import { formatByline, getBodyText, getOriginalUrl } from "./node-text";

/** A node's full text, laid out for reading. */
export function RecordView({ node }: { node: Pick<SessionNode, "id" | "title" | "text" | "attrs"> }) {
  const { keywords } = useSession();
  const url = getOriginalUrl(node);
  const body = getBodyText(node);
  return (
    <article class="record">
      <h2>
        <NodeName node={node} keywords={keywords} />
      </h2>
      <p class="hint">
        {formatByline(node)} {url && <ExternalLink url={url}>Open the original</ExternalLink>}
      </p>
      {body ? (
        <p class="body-text" dir="auto">
          <HighlightedText text={body} keywords={keywords} />
        </p>
      ) : (
        <p class="hint">Spoor has no more text than this.</p>
      )}
    </article>
  );
}
