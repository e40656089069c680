// When to stop screening: Spoor's own estimate, and the hypergeometric test that a reviewer can publish.
import type { Schema, Status } from "../../api/types";
import { formatCount, formatInterval, formatList, formatPercent, formatQuantity } from "../../lib/format";
import { Chart } from "../../ui/chart";
import type { Series } from "../../ui/chart-svg";
import { CopyButton } from "../../ui/copy-button";
import { Notice, QueryView } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { useSession, useSessionQuery } from "../session/context";
import { listGaps } from "../session/state-text";
import { getSessionName } from "../session/summary";

type Stopping = Schema<"Stopping">;

const SIGNIFICANCE_LEVEL = 0.05;

/** The evidence describes a reviewer's screening only if no automatic judge gave labels. */
export const getReviewerStopping = ({ judge, stopping }: Status) => (judge === "human" ? stopping : null);

const isTestPassed = ({ p_value }: Stopping) => p_value !== null && p_value < SIGNIFICANCE_LEVEL;

/** Truncates, so that a p-value below SIGNIFICANCE_LEVEL is never shown as equal to it. */
const formatPValue = (value: number) =>
  value < 0.001 ? "p < 0.001" : `p = ${(Math.floor(value * 1000) / 1000).toFixed(3)}`;

function describeEstimate({ estimated_recall, interval }: Stopping) {
  if (estimated_recall === null) return "There are too few decisions to estimate the recall.";
  const range = interval ? ` (90% interval ${formatInterval(interval)})` : "";
  return `Spoor's model estimates the recall within this pool at ${formatPercent(estimated_recall)}${range}.`;
}

function describeTest(stopping: Stopping) {
  if (stopping.p_value === null) return "";
  const outcome = isTestPassed(stopping) ? "rejected" : "did not reject";
  return (
    `The hypergeometric test of Callaghan and Müller-Hansen (2020), on the ${formatQuantity(stopping.sample_size, "decision")} ` +
    `since the pool last grew, ${outcome} the hypothesis that fewer than ` +
    `${formatPercent(stopping.recall_target)} of the pool's relevant records were found (${formatPValue(stopping.p_value)}).`
  );
}

function buildStatement(status: Status, stopping: Stopping) {
  const gaps = listGaps(status);
  return [
    `Of a pool of ${formatQuantity(stopping.pool_size, "record")}, ${formatQuantity(stopping.screened, "was", "were")} ` +
      `screened, and ${formatQuantity(stopping.found, "was", "were")} relevant.`,
    describeTest(stopping),
    describeEstimate(stopping),
    "This says nothing about records outside the pool.",
    gaps.length > 0 && `The search has gaps: ${formatList(gaps)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function StoppingAdvice() {
  const stopping = getReviewerStopping(useSession().status);
  if (!stopping) return null;
  const target = `${formatPercent(stopping.recall_target)} of the relevant records in the pool of ${formatCount(stopping.pool_size)}`;
  if (isTestPassed(stopping))
    return (
      <Notice>
        <strong>You can stop.</strong> The statistical test supports that you have found {target}.
      </Notice>
    );
  if (stopping.recommended)
    return (
      <Notice>
        <strong>Spoor advises that you can stop.</strong> You have probably found {target}. The statistical test needs
        more reading.
      </Notice>
    );
  return (
    <p class="hint">
      <strong>Keep reading.</strong> It is too early to say that you have found {target}.
    </p>
  );
}

function StoppingChart({ stopping, points }: { stopping: Stopping; points: Schema<"ScreeningPoint">[] }) {
  const { status } = useSession();
  const { estimated_recall, interval, found } = stopping;
  const getTotals = (recall: number) => points.map(() => Math.min(found / recall, stopping.pool_size));
  const series: Series[] = [{ name: "Relevant found", color: "target", values: points.map(({ targets }) => targets) }];
  if (estimated_recall && found > 0) {
    const band = interval ? { low: getTotals(interval[1]), high: getTotals(interval[0]) } : undefined;
    series.push({ name: "Estimated in the pool", color: "other", values: getTotals(estimated_recall), band });
  }
  return (
    <Chart
      title="Relevant records against the number screened"
      caption={`${getSessionName(status)}: a pool of ${formatQuantity(stopping.pool_size, "record")}`}
      fileName={`spoor-session-${status.id}-stopping`}
      xLabel="Screened"
      xValues={points.map((point) => point.screened)}
      series={series}
    />
  );
}

function StoppingCard({ stopping }: { stopping: Stopping }) {
  const statement = buildStatement(useSession().status, stopping);
  return (
    <Card
      title="When to stop"
      hint="The pool is every record that this session knows. It grows with new citations and files."
    >
      <QueryView query={useSessionQuery("recall", {})}>
        {({ screening = [] }) => screening.length > 1 && <StoppingChart stopping={stopping} points={screening} />}
      </QueryView>
      <h3>For your methods section</h3>
      <blockquote>{statement}</blockquote>
      <div class="row">
        <CopyButton text={statement}>Copy the text</CopyButton>
      </div>
    </Card>
  );
}

export function StoppingDetails() {
  const stopping = getReviewerStopping(useSession().status);
  return stopping ? <StoppingCard stopping={stopping} /> : null;
}
