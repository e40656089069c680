import { useWriteAccess } from "../../lib/access";
import { formatCount, formatInterval, formatPercent } from "../../lib/format";
import { Stat } from "../../ui/data-display";
import { EmptyState, QueryView, Spinner } from "../../ui/feedback";
import { FAST_REFRESH_MS, useSessionQuery } from "../session/context";
import { DecisionHistory } from "./history";
import { Screening } from "./screening";
import { useQueue } from "./use-queue";

function Precision() {
  return (
    <QueryView query={useSessionQuery("spot-check", { limit: 1 }, FAST_REFRESH_MS)}>
      {({ checked, correct, precision, interval, checked_rejected, missed = 0, recall, recall_interval }) => (
        <>
          <Stat name="Precision" value={precision === null ? "–" : formatPercent(precision)}>
            {checked
              ? `${formatCount(correct)} of ${formatCount(checked)} checked were right`
              : "nothing is checked yet"}
            {checked > 0 && interval && `; likely ${formatInterval(interval)} overall`}
          </Stat>
          {checked_rejected !== undefined && (
            <Stat name="Recall of the judge" value={recall == null ? "–" : formatPercent(recall)}>
              {formatCount(missed)} of {formatCount(checked_rejected)} checked rejections were relevant
              {recall_interval && `; likely ${formatInterval(recall_interval)} overall`}
            </Stat>
          )}
        </>
      )}
    </QueryView>
  );
}

function SpotCheckQueue() {
  const queue = useQueue("sessions/{session}/spot-check", ({ nodes }) => nodes[0]);
  return (
    <div class="with-aside">
      <Screening queue={queue}>{queue.reply ? <EmptyState title="Nothing is left to check" /> : <Spinner />}</Screening>
      <div class="stack">
        <Precision />
        <p class="hint">
          These are drawn at random from what was labelled automatically. Judge a few dozen to learn how far to trust
          it. Your label replaces the automatic one.
        </p>
        <DecisionHistory />
      </div>
    </div>
  );
}

export const SpotCheckPage = () => (useWriteAccess() ? <SpotCheckQueue /> : <Precision />);
