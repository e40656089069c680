import { useEffect, useMemo, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { formatCount, formatQuantity } from "../../lib/format";
import { getSeriesColor, SERIES_COLOR_COUNT } from "../../lib/theme";
import type { NodeStyle } from "../../network/drawing";
import { NetworkView } from "../../network/network-view";
import { Button } from "../../ui/button";
import { Swatch } from "../../ui/data-display";
import { ErrorNotice, Spinner } from "../../ui/feedback";
import { NodeLink } from "../nodes/node-name";
import { useSession } from "../session/context";
import { MAX_NETWORK_NODES } from "../session/network";

const GROUP_STYLES = Array.from({ length: SERIES_COLOR_COUNT }, (_, group) => ({
  color: getSeriesColor(group),
  radius: 4,
}));
const BACKGROUND_STYLE: NodeStyle = { color: "frontier", radius: 2.5, isHollow: true };

/** The largest groups have a color each. A selected group is the only colored one, whatever its size. */
function getGroupStyle(group: number, selectedGroup?: number): NodeStyle {
  const isColored = selectedGroup === undefined ? group < SERIES_COLOR_COUNT : group === selectedGroup;
  return (isColored ? GROUP_STYLES[group % SERIES_COLOR_COUNT] : undefined) ?? BACKGROUND_STYLE;
}

/** Returns the part of the session's network that the analysis `id` covers, with each node's group. */
async function loadClusteredNetwork(session: string, id: string) {
  const network = await api.get("sessions/{session}/network", { session, limit: MAX_NETWORK_NODES });
  const { groups } = await api.post(
    "analyses/{id}/lookup",
    { id },
    { body: { ids: network.nodes.map((node) => node.id) } },
  );
  const nodes = network.nodes.flatMap((node, index) =>
    groups[index] == null ? [] : { ...node, index, group: groups[index] },
  );
  const newIndices = new Map(nodes.map(({ index }, newIndex) => [index, newIndex]));
  const edges = network.edges
    .map((endpoints) => endpoints.map((index) => newIndices.get(index) ?? -1))
    .filter((endpoints) => !endpoints.includes(-1));
  return { nodes, edges };
}

export function ClusterNetwork({ id, selectedGroup }: { id: string; selectedGroup?: number }) {
  const { status, openNode } = useSession();
  const [network, setNetwork] = useState<Awaited<ReturnType<typeof loadClusteredNetwork>>>();
  const [error, setError] = useState<Error>();
  useEffect(() => {
    loadClusteredNetwork(status.id, id).then(setNetwork, (reason: unknown) => setError(reason as Error));
  }, [status.id, id]);
  const drawing = useMemo(
    () => network && { ...network, styles: network.nodes.map(({ group }) => getGroupStyle(group, selectedGroup)) },
    [network, selectedGroup],
  );
  if (!drawing) return error ? <ErrorNotice error={error} /> : <Spinner />;
  return <NetworkView drawing={drawing} onOpen={openNode} isTall />;
}

export function Quotations({ sentences }: { sentences: Schema<"Sentence">[] }) {
  return sentences.map(({ id, sentence }) => (
    <blockquote key={id + sentence}>
      <NodeLink node={{ id, title: sentence }} />
    </blockquote>
  ));
}

interface ListProps {
  groups: Schema<"Group">[];
  selectedGroup?: number;
  onSelect: (group?: number) => void;
}

export function ClusterList({ groups, selectedGroup, onSelect }: ListProps) {
  const [showsAll, setShowsAll] = useState(false);
  const hasSelection = selectedGroup !== undefined;
  const listedGroups = groups.filter(({ group }) =>
    hasSelection ? group === selectedGroup : showsAll || group < SERIES_COLOR_COUNT,
  );
  return (
    <>
      <ol class="list" aria-label="Subtopics">
        {listedGroups.map(({ group, name, size, targets, summary }) => (
          <li key={group}>
            <div class="stack tight">
              <p>
                <Swatch {...getGroupStyle(group, selectedGroup)} />{" "}
                <strong dir="auto">{name || `Group ${group + 1}`}</strong>{" "}
                <span class="hint">
                  · {formatQuantity(size, "member")}
                  {targets != null && `, ${formatCount(targets)} relevant`}
                </span>
              </p>
              <Quotations sentences={summary ?? []} />
            </div>
            <Button onClick={() => onSelect(hasSelection ? undefined : group)}>
              {hasSelection ? "Back to all" : "Show"}
            </Button>
          </li>
        ))}
      </ol>
      {!hasSelection && listedGroups.length < groups.length && (
        <Button onClick={() => setShowsAll(true)}>
          List {formatCount(groups.length - listedGroups.length)} smaller ones
        </Button>
      )}
    </>
  );
}
