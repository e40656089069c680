import { formatPercent, joinDetails } from "../../lib/format";
import { EmptyState, QueryView } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { isHttpUrl } from "../../ui/text";
import { Byline, NodeLink } from "../nodes/node-name";
import { useSessionQuery } from "./context";

export function NextUp() {
  return (
    <Card title="Next up" hint="The most promising of those not yet fetched, and why.">
      <QueryView query={useSessionQuery("next", { limit: 8 })}>
        {({ nodes }) =>
          nodes.length === 0 ? (
            <EmptyState title="Nothing is waiting to be fetched" />
          ) : (
            <ol class="list">
              {nodes.map((node) => (
                <li key={node.id}>
                  <div>
                    <NodeLink node={node} />
                    {isHttpUrl(node.id) && <Byline node={node} />}
                    <p class="hint">{joinDetails(...(node.reasons ?? []))}</p>
                  </div>
                  {node.chance != null && (
                    <span class="tag" title="The probability that it is relevant">
                      {formatPercent(node.chance)}
                    </span>
                  )}
                </li>
              ))}
            </ol>
          )
        }
      </QueryView>
    </Card>
  );
}
