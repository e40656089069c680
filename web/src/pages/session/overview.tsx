import { useWriteAccess } from "../../lib/access";
import { formatCount, formatInterval, formatPercent } from "../../lib/format";
import { Meter, Stat } from "../../ui/data-display";
import { Notice } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { getReviewerStopping } from "../review/stopping";
import { useSession } from "./context";
import { GapSummary } from "./failures";
import { LearnedWords } from "./learned-words";
import { NetworkPreview } from "./network";
import { NextUp } from "./next-up";
import { Progress } from "./progress";
import { StateNotice } from "./state-notice";
import { getRunFetchCount } from "./summary";

function RecallStat() {
  const { status, spec } = useSession();
  const { recall, recall_basis, recall_counts } = status;
  const stopping = getReviewerStopping(status);
  if (recall !== null) {
    const isEstimate = recall_basis === "known_targets";
    const counts = recall_counts && `${formatCount(recall_counts.found)} of ${formatCount(recall_counts.of)}`;
    return (
      <Stat name={isEstimate ? "Estimated recall" : "Recall"} value={formatPercent(recall)}>
        {isEstimate ? `${counts ?? ""} in the test set` : (counts ?? "of all that are relevant")}
        {recall_counts?.interval && `; likely ${formatInterval(recall_counts.interval)}`}
      </Stat>
    );
  }
  if (stopping?.estimated_recall != null)
    return (
      <Stat name="Estimated recall" value={formatPercent(stopping.estimated_recall)}>
        within the {formatCount(stopping.pool_size)} known
        {stopping.interval && `; likely ${formatInterval(stopping.interval)}`}
      </Stat>
    );
  return (
    <Stat name="Recall" value="–">
      {spec.known_targets ? "the whole test set was known from the start" : "needs a test set or a known total"}
    </Stat>
  );
}

function ForecastStat() {
  const { forecast, frontier } = useSession().status;
  const frontierText = `among the ${formatCount(frontier)} not yet fetched`;
  if (!forecast || frontier === 0) return <Stat name="Not yet fetched" value={formatCount(frontier)} />;
  // With a depth limit, another 100 fetches may never happen.
  if (frontier < 100)
    return (
      <Stat name="Expected nearby" value={formatCount(forecast.on_frontier)}>
        {frontierText}
      </Stat>
    );
  return (
    <Stat name="Expected in the next 100" value={formatCount(forecast.next_100)}>
      {formatInterval(forecast.interval, formatCount)}; about&nbsp;{formatCount(forecast.on_frontier)} {frontierText}
    </Stat>
  );
}

function Budget() {
  const { status } = useSession();
  const { spent, budget, imported, run_summary } = status;
  return (
    <Card
      title={run_summary ? `Budget of run ${run_summary.run}` : "Budget"}
      hint={imported > 0 && "Records from files use none of it."}
    >
      {imported === 0 && <Meter name="Fetched" used={getRunFetchCount(status)} limit={budget.nodes} />}
      <Meter name="Requests" used={spent.requests} limit={budget.requests} />
      {(spent.credits > 0 || budget.credits !== null) && (
        <Meter name="Credits" used={spent.credits} limit={budget.credits} />
      )}
      {spent.tokens !== undefined && <Meter name="Tokens" used={spent.tokens} limit={budget.tokens} />}
    </Card>
  );
}

export function OverviewPage() {
  const { status, href } = useSession();
  const judgedCount = status.targets + status.others;
  const hasSource = status.source !== null;
  const reviewLink = useWriteAccess() && (
    <a class="button primary" href={`${href}/review`}>
      Review
    </a>
  );
  return (
    <>
      <StateNotice />
      {status.waiting?.for === "person" && (
        <Notice action={reviewLink}>
          <strong>Your turn.</strong> Spoor ranks the rest again with each of your decisions.
        </Notice>
      )}
      <div class="stats">
        <Stat isAccented name="Relevant" value={formatCount(status.targets)}>
          of {formatCount(status.fetched)} fetched
        </Stat>
        <Stat name="Hit rate" value={judgedCount ? formatPercent(status.targets / judgedCount) : "–"}>
          of {formatCount(judgedCount)} judged
        </Stat>
        <RecallStat />
        <ForecastStat />
      </div>
      <div class="columns">
        <Progress />
        {hasSource ? <NetworkPreview /> : <LearnedWords />}
      </div>
      {hasSource ? (
        <div class="columns">
          <NextUp />
          <div class="stack">
            <Budget />
            <LearnedWords />
            <GapSummary />
          </div>
        </div>
      ) : (
        <div class="columns top-aligned">
          <NextUp />
          <div class="stack">
            {status.spent.tokens !== undefined && <Budget />}
            <GapSummary />
          </div>
        </div>
      )}
    </>
  );
}
