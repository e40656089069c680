import type { ComponentChildren } from "preact";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatQuantity, formatSentence, formatTime } from "../../lib/format";
import { ActionButton } from "../../ui/button";
import { Notice } from "../../ui/feedback";
import { useCatalog } from "../catalog";
import { useSession, useSessionQuery } from "./context";
import { describeStop, formatBudget, listGaps } from "./state-text";

function LinkButton({ href, children }: { href: string; children: ComponentChildren }) {
  return (
    <a class="button" href={href}>
      {children}
    </a>
  );
}

/** Offers what lets a finished session continue. */
function ContinueButton() {
  const { status, params, href, workflow } = useSession();
  const { stop_reason, exhausted_budget, max_depth } = status;
  const changeSession = (body: Schema<"SessionChange">) => () => api.patch("sessions/{session}", params, { body });
  if (stop_reason === "budget" && exhausted_budget) {
    const limit = status.budget[exhausted_budget] ?? 0;
    const increase = Math.max(limit, 1);
    return (
      <ActionButton task={changeSession({ budget: { [exhausted_budget]: limit + increase } })}>
        Allow {formatBudget(exhausted_budget, increase)} more
      </ActionButton>
    );
  }
  if (stop_reason === "incomplete")
    return <ActionButton task={() => api.post("sessions/{session}/resume", params)}>Try again</ActionButton>;
  if (stop_reason !== "exhausted") return <LinkButton href={`${href}/adjust`}>Change the limits</LinkButton>;
  if (max_depth !== null && status.beyond_depth > 0)
    return <ActionButton task={changeSession({ max_depth: max_depth + 1 })}>Go one link further</ActionButton>;
  if (workflow === "review") return <LinkButton href={`${href}/yield`}>Add records</LinkButton>;
  return <LinkButton href={`${href}/seeds`}>Add seeds</LinkButton>;
}

function FirstFailure() {
  const { href } = useSession();
  const failure = useSessionQuery("failures", { limit: 1 }).data?.failures[0];
  if (!failure) return null;
  return (
    <p class="hint">
      {failure.id}: {failure.reason}. <a href={`${href}/failures`}>List all gaps</a>
    </p>
  );
}

function FinishedNotice() {
  const { status } = useSession();
  const hasGaps = listGaps(status).length > 0;
  return (
    <Notice tone={hasGaps ? "warning" : "info"} action={useWriteAccess() && <ContinueButton />}>
      <strong>Stopped.</strong> {describeStop(status)}
      {hasGaps && <FirstFailure />}
    </Notice>
  );
}

function FailedNotice() {
  const { status, href } = useSession();
  const remedy =
    status.error_kind === "credentials" ? (
      <LinkButton href="#/settings">Change the key</LinkButton>
    ) : (
      status.error_kind === "seeds" && <LinkButton href={`${href}/seeds`}>Change the seeds</LinkButton>
    );
  return (
    <Notice tone="error" action={useWriteAccess() && remedy}>
      <strong>Stopped by an error.</strong> {formatSentence(status.error ?? "")} Nothing is lost: resume to try again.
    </Notice>
  );
}

export function describeWaiting({ reason, until }: Schema<"Waiting">) {
  return (
    formatSentence(reason ?? "no reason is known") + (until ? ` It continues by itself, ${formatTime(until)}.` : "")
  );
}

/** Shows each wait and retry. One source can wait while the session as a whole runs. */
function DelayNotices() {
  const { waiting, sources, retrying, retry_reason } = useSession().status;
  const { getSourceTitle } = useCatalog();
  if (waiting && waiting.for !== "person")
    return (
      <Notice tone="warning">
        <strong>Waiting.</strong> {describeWaiting(waiting)}
      </Notice>
    );
  return (
    <>
      {sources.map(
        (source) =>
          source.waiting && (
            <Notice key={source.type} tone="warning">
              <strong>Waiting for {getSourceTitle(source.type)}.</strong> {describeWaiting(source.waiting)}
            </Notice>
          ),
      )}
      {retrying > 0 && (
        <Notice tone="warning">
          <strong>Retrying {formatQuantity(retrying, "request")}.</strong>{" "}
          {retry_reason && formatSentence(retry_reason)}
        </Notice>
      )}
    </>
  );
}

/** Says why the session has stopped or is delayed, if it is. */
export function StateNotice() {
  const { state } = useSession().status;
  if (state === "finished") return <FinishedNotice />;
  return state === "failed" ? <FailedNotice /> : <DelayNotices />;
}
