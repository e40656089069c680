import { api, buildPath } from "../../api/client";
import type { Schema } from "../../api/types";
import { useScreeningAccess, useWriteAccess } from "../../lib/access";
import { formatCount, formatList, formatValue, joinDetails } from "../../lib/format";
import { ActionButton } from "../../ui/button";
import { DefinitionList } from "../../ui/data-display";
import { Dialog } from "../../ui/dialog";
import { QueryView } from "../../ui/feedback";
import { Disclosure } from "../../ui/layout";
import { ExternalLink } from "../../ui/text";
import { ReviewerDecisions } from "../review/conflicts";
import { DecisionButtons } from "../review/decision-buttons";
import { useOriginFormatter } from "../search/origins";
import { FAST_REFRESH_MS, useSession, useSessionQuery } from "../session/context";
import { canStep } from "../session/controls";
import { JudgmentView } from "./judgment";
import { LabelTag, NodeLink } from "./node-name";
import { RecordView } from "./record";

interface Props {
  node: Schema<"NodeDetail">;
}

const STATE_NAMES = {
  frontier: "Not yet fetched",
  seen: "Out of this session's reach",
  prior: "Screened before this session",
  dropped: "Could not be fetched",
};

function NodeStatus({ node }: Props) {
  const { params, status, workflow } = useSession();
  const canWrite = useWriteAccess();
  const canScreen = useScreeningAccess();
  const isFetched = node.state === "fetched";
  const details = joinDetails(
    node.labelled_by && (node.labelled_by === "person" ? "Decided by a person" : "Decided automatically"),
    node.state === "fetched" ? `Fetched as number ${formatCount(node.step ?? 0)}` : STATE_NAMES[node.state],
  );
  const fetchNode = () => api.post("sessions/{session}/step", params, { body: { node: node.id } });
  return (
    <div class="stack tight">
      <div class="row">
        <LabelTag label={node.label} />
        <span class="hint">{details}</span>
      </div>
      {node.decision?.note && <p class="hint">“{node.decision.note}”</p>}
      {node.judgment && <JudgmentView judgment={node.judgment} />}
      {node.decisions && <ReviewerDecisions decisions={node.decisions} />}
      {canScreen && (
        <div class="row">
          {(isFetched || workflow === "review") && <DecisionButtons node={node} />}
          {canWrite && node.state === "frontier" && canStep(status) && (
            <ActionButton icon="step" task={fetchNode}>
              Fetch it now
            </ActionButton>
          )}
        </div>
      )}
    </div>
  );
}

function Provenance({ node }: Props) {
  const formatOrigin = useOriginFormatter();
  const ancestors = node.path.filter(({ id }) => id !== node.id);
  const origins = useSession().workflow === "review" ? node.origins : [];
  return (
    <section class="stack tight">
      <h3>How it was found</h3>
      {origins.length > 0 && <p class="hint">It came from {formatList(origins.map(formatOrigin))}.</p>}
      <ol class="node-path">
        {ancestors.map((ancestor) => (
          <li key={ancestor.id} class={ancestor.label ?? undefined}>
            <NodeLink node={ancestor} />
          </li>
        ))}
        <li class={node.label ?? undefined}>{ancestors.length > 0 ? "This one" : "This one is a starting point"}</li>
      </ol>
      {node.reasons && <p class="hint">{joinDetails(...node.reasons)}</p>}
    </section>
  );
}

function Attributes({ node }: Props) {
  const entries = Object.entries({ id: node.id, links: node.degree, ...node.attrs }).map(
    ([name, value]) => [name, <ExternalLink key={name} url={formatValue(value)} />] as const,
  );
  return (
    <Disclosure title="All fields">
      <DefinitionList variant="attributes" entries={Object.fromEntries(entries)} />
    </Disclosure>
  );
}

export function NodeDrawer({ id, onClose }: { id: string; onClose: () => void }) {
  const { href } = useSession();
  const query = useSessionQuery("node", { id }, FAST_REFRESH_MS);
  const canWrite = useWriteAccess();
  return (
    <Dialog isDrawer title="Details" onClose={onClose}>
      <QueryView query={query}>
        {(node) => (
          <>
            <NodeStatus node={node} />
            <RecordView node={node} />
            <Provenance node={node} />
            <Attributes node={node} />
            {canWrite && node.state === "fetched" && (
              <a href={buildPath(`${href}/insights/relate`, { node: node.id })} onClick={onClose}>
                What is like this one?
              </a>
            )}
          </>
        )}
      </QueryView>
    </Dialog>
  );
}
