import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatCount, formatSentence } from "../../lib/format";
import { ActionButton } from "../../ui/button";
import { DefinitionList } from "../../ui/data-display";
import { Notice } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { Paginated } from "../../ui/paginated";
import { useSession } from "./context";
import { listGaps } from "./state-text";

const MAX_SEED_NOTICES = 5;
const KIND_NAMES: Record<Schema<"FailureKind">, string> = {
  missing: "Missing",
  failed: "Failed",
  skipped: "Left out",
  cut_short: "Links incomplete",
  withheld: "Withheld",
};

function FailureRow({ failure: { id, kind, reason } }: { failure: Schema<"Failure"> }) {
  const { params } = useSession();
  const [isQueued, setQueued] = useState(false);
  const retryNode = () =>
    api.post("sessions/{session}/seeds", params, { body: { seeds: [id] } }).then(() => setQueued(true));
  return (
    <li>
      <div>
        <strong>{id}</strong>
        <p class="hint">
          {KIND_NAMES[kind]}: {reason}
        </p>
      </div>
      {useWriteAccess() && kind === "failed" && (
        <ActionButton disabled={isQueued} task={retryNode}>
          {isQueued ? "Queued" : "Try again"}
        </ActionButton>
      )}
    </li>
  );
}

function GapCounts() {
  const { status } = useSession();
  const counts = Object.entries({
    "Requests being retried": status.retrying,
    "Missing or failed": status.failed,
    "Left out on purpose": status.skipped,
    "Lists of links cut short": status.cut_short,
    "Lists that a resume requests again": status.incomplete_lists,
    "Text or links withheld": status.withheld,
  }).flatMap(([name, count]) => (count > 0 ? [[name, formatCount(count)] as const] : []));
  return <DefinitionList variant="metrics" entries={Object.fromEntries(counts)} />;
}

export function GapSummary() {
  const { status, href } = useSession();
  const hasGaps = listGaps(status).length > 0;
  if (!hasGaps && status.retrying === 0) {
    const isWaitingForSource = status.waiting?.for === "source" || (status.state === "running" && status.fetched === 0);
    if (isWaitingForSource)
      return <Card title="Gaps" hint="Not known yet: Spoor is waiting for the source to answer." />;
    return <Card title="Gaps" hint={status.state === "finished" ? "None." : "None so far."} />;
  }
  return (
    <Card title="Gaps" actions={hasGaps && <a href={`${href}/failures`}>List them</a>}>
      {status.missing_seeds.slice(0, MAX_SEED_NOTICES).map(({ id, reason }) => (
        <Notice key={id} tone="warning">
          The seed <strong>{id}</strong> was not fetched. {formatSentence(reason)}
        </Notice>
      ))}
      <GapCounts />
    </Card>
  );
}

export function FailuresPage() {
  const { params, status, version } = useSession();
  const retryButton = useWriteAccess() && status.incomplete_lists > 0 && status.stop_reason !== "budget" && (
    <ActionButton task={() => api.post("sessions/{session}/resume", params)}>Request the lists again</ActionButton>
  );
  return (
    <div class="with-aside">
      <Card title="What was not fetched, or not completely">
        <Paginated label="gaps" route="sessions/{session}/failures" params={params} version={version}>
          {({ failures }) => (
            <ul class="list">
              {failures.map((failure) => (
                <FailureRow key={failure.kind + failure.id} failure={failure} />
              ))}
            </ul>
          )}
        </Paginated>
      </Card>
      <Card title="Counts">
        <GapCounts />
        {retryButton}
      </Card>
    </div>
  );
}
