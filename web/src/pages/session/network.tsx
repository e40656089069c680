import { useMemo } from "preact/hooks";
import type { Schema } from "../../api/types";
import { formatCount } from "../../lib/format";
import type { NodeStyle } from "../../network/drawing";
import { NetworkView } from "../../network/network-view";
import { Swatch } from "../../ui/data-display";
import { EmptyState, QueryView } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { useSession, useSessionQuery } from "./context";

export const MAX_NETWORK_NODES = 5000;
const MAX_PREVIEW_NODES = 600;

const NODE_STYLES: Record<Schema<"NetworkNode">["kind"], NodeStyle & { name: string }> = {
  target: { name: "Relevant", color: "target", radius: 4.5 },
  other: { name: "Not relevant", color: "other", radius: 3 },
  unlabelled: { name: "No label", color: "text", radius: 3.5, isHollow: true },
  frontier: { name: "Not yet fetched", color: "frontier", radius: 2, isHollow: true },
};

function LabelledNetwork({ network, isTall }: { network: Schema<"Network">; isTall?: boolean }) {
  const { openNode } = useSession();
  const drawing = useMemo(
    () => ({ ...network, styles: network.nodes.map(({ kind }) => NODE_STYLES[kind]) }),
    [network],
  );
  if (network.nodes.length === 0) return <EmptyState title="Nothing has been fetched yet" />;
  return (
    <>
      <NetworkView drawing={drawing} onOpen={openNode} isTall={isTall} />
      <ul class="legend">
        {Object.values(NODE_STYLES)
          .filter((style) => drawing.styles.includes(style))
          .map(({ name, color, isHollow }) => (
            <li key={name}>
              <Swatch color={color} isHollow={isHollow} /> {name}
            </li>
          ))}
        {!network.complete && <li>Showing the best {formatCount(network.nodes.length)}</li>}
      </ul>
    </>
  );
}

export function NetworkPreview() {
  const query = useSessionQuery("network", { limit: MAX_PREVIEW_NODES });
  return (
    <Card title="Network" actions={<a href={`${useSession().href}/network`}>Enlarge</a>}>
      <QueryView query={query}>{(network) => <LabelledNetwork network={network} />}</QueryView>
    </Card>
  );
}

export function NetworkPage() {
  const query = useSessionQuery("network", { limit: MAX_NETWORK_NODES }, 2000);
  return (
    <Card
      title="Network"
      hint="Drag to move it. Click a dot to read about it."
      actions={<a href={`${useSession().href}/insights/cluster`}>Color by subtopic</a>}
    >
      <QueryView query={query}>{(network) => <LabelledNetwork network={network} isTall />}</QueryView>
    </Card>
  );
}
