import type { Schema } from "../../api/types";
import { useAccess } from "../../lib/access";
import { formatCount, formatQuantity } from "../../lib/format";
import { DefinitionList } from "../../ui/data-display";
import { EmptyState, Notice, Spinner } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { useSession } from "../session/context";
import { StateNotice } from "../session/state-notice";
import { isComplete } from "../session/state-text";
import { DecisionHistory } from "./history";
import { Screening } from "./screening";
import { getReviewerStopping, StoppingAdvice, StoppingDetails } from "./stopping";
import { useQueue } from "./use-queue";

function EmptyQueue() {
  const { status, href } = useSession();
  const isReviewer = useAccess().access === "reviewer";
  if (isReviewer && status.waiting?.for === "person")
    return (
      <EmptyState title="Nothing for you to read right now">The remaining records wait for other reviewers.</EmptyState>
    );
  if (status.state === "running" || status.waiting?.for === "person")
    return (
      <Spinner>
        {status.judge === "llm" ? "Waiting for a record that the model is unsure about…" : "Fetching the next record…"}
      </Spinner>
    );
  const isAllRead = isComplete(status) && status.judge === "human";
  return (
    <EmptyState title={isAllRead ? "You have read everything within reach" : "Nothing to read right now"}>
      {status.state === "paused" && <p>Resume the session to get more.</p>}
      {status.targets > 0 && !isReviewer && (
        <a class="button primary" href={`${href}/export`}>
          Export {formatQuantity(status.targets, "relevant record")}
        </a>
      )}
    </EmptyState>
  );
}

function ScreeningCounts() {
  const { status, spec } = useSession();
  // The stopping estimate is calibrated on reviews, so it replaces the forecast once it exists.
  const forecast = getReviewerStopping(status)?.estimated_recall == null ? status.forecast : null;
  const entries = {
    Relevant: formatCount(status.targets),
    "Not relevant": formatCount(status.others),
    "Not yet read": formatCount(status.frontier + status.fetched - status.targets - status.others),
    "Likely relevant among the unfetched": forecast ? `about ${formatCount(forecast.on_frontier)}` : undefined,
  };
  return (
    <Card title="So far" hint={spec.description}>
      <DefinitionList variant="metrics" entries={entries} />
      {status.judge === "model" && (
        <p class="hint">The counts include the model's labels. Your answers train it and check it.</p>
      )}
      <StoppingAdvice />
    </Card>
  );
}

export function ReviewPage() {
  const { status } = useSession();
  const isReviewer = useAccess().access === "reviewer";
  const hasOnlySkipped = ({ skipped }: Schema<"ReviewQueue">) => skipped > 0 && status.to_review <= skipped;
  // A skipped record does not return while a new one is being fetched.
  const queue = useQueue("sessions/{session}/review", (reply) =>
    hasOnlySkipped(reply) && status.state === "running" ? undefined : reply.nodes[0],
  );
  const isSkippedShown = queue.node && queue.reply && hasOnlySkipped(queue.reply);
  // A notice above a record would move it while it is being read.
  const isNoticeFirst = !queue.node || isSkippedShown;
  return (
    <div class="with-aside">
      <div class="stack">
        {isNoticeFirst && <StateNotice />}
        {isSkippedShown && (
          <Notice>
            The queue has only the {formatQuantity(queue.reply?.skipped ?? 0, "record")} that you skipped.
          </Notice>
        )}
        <Screening queue={queue} canSkip>
          {queue.reply ? <EmptyQueue /> : <Spinner />}
        </Screening>
        {!isReviewer && <StoppingDetails />}
      </div>
      <div class="stack">
        {!isNoticeFirst && <StateNotice />}
        {!isReviewer && (status.reviewers_per_record ?? 1) > 1 && (
          <Notice tone="warning">
            You are signed in as the owner, so your decisions are final. To be one of the reviewers,{" "}
            <a href="#/settings">invite yourself</a>, and open the link in a private window.
          </Notice>
        )}
        <ScreeningCounts />
        <DecisionHistory />
      </div>
    </div>
  );
}
