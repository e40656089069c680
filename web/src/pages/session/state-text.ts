// The only source of statements about why a session stopped and how complete it is.
import type { Status } from "../../api/types";
import { formatCount, formatList, formatPercent, formatQuantity } from "../../lib/format";

const BUDGET_NOUNS = {
  nodes: ["fetch", "fetches"],
  requests: ["request"],
  credits: ["credit"],
  tokens: ["token"],
} as const;

export const formatBudget = (budget: keyof typeof BUDGET_NOUNS, count: number) =>
  formatQuantity(count, BUDGET_NOUNS[budget][0], BUDGET_NOUNS[budget][1]);

/** Phrases for what the session could not read. While there is one, no page may say "everything". */
export function listGaps({ failed, skipped, cut_short, withheld, incomplete_lists }: Status) {
  // `cut_short` includes the incomplete lists that have failed.
  const partialListCount = Math.max(cut_short, incomplete_lists);
  return [
    failed > 0 && `${formatCount(failed)} could not be fetched`,
    skipped > 0 && `${formatQuantity(skipped, "was", "were")} left out`,
    partialListCount > 0 && `${formatQuantity(partialListCount, "list of links is", "lists of links are")} incomplete`,
    withheld > 0 && `${formatQuantity(withheld, "has", "have")} text or links withheld`,
  ].filter((phrase) => phrase !== false);
}

export const isComplete = (status: Status) =>
  status.stop_reason === "exhausted" &&
  status.fetched > 0 &&
  status.beyond_depth === 0 &&
  listGaps(status).length === 0;

function describeExhaustion(status: Status) {
  if (status.fetched === 0) return "Nothing could be fetched.";
  if (isComplete(status)) return "Everything within reach has been fetched.";
  if (status.beyond_depth === 0) return "Nothing more can be fetched.";
  const limit = formatQuantity(status.max_depth ?? 0, "link");
  return `The limit of ${limit} from the start is reached, so the links of ${formatCount(status.beyond_depth)} were not followed.`;
}

function describeStopReason(status: Status) {
  const { stop, budget, exhausted_budget } = status;
  switch (status.stop_reason) {
    case "targets":
      return `It found the ${formatCount(stop.targets ?? 0)} that you asked for.`;
    case "misses_in_a_row":
      return `${formatQuantity(stop.misses_in_a_row ?? 0, "fetch", "fetches")} in a row brought nothing relevant.`;
    case "recall":
      return `The stopping test supports a recall of ${formatPercent(stop.recall ?? 0)} in the known pool.`;
    case "budget":
      return exhausted_budget
        ? `The budget of ${formatBudget(exhausted_budget, budget[exhausted_budget] ?? 0)} is spent.`
        : "The budget is spent.";
    case "incomplete":
      return "The source kept failing, so some links are still unknown.";
    default:
      return describeExhaustion(status);
  }
}

/** Says why a finished session stopped, and what it left unread. */
export function describeStop(status: Status) {
  const gaps = listGaps(status);
  return [
    describeStopReason(status),
    status.frontier > 0 && `${formatQuantity(status.frontier, "more is", "more are")} known and not yet fetched.`,
    status.run_summary?.unchecked &&
      `${formatQuantity(status.run_summary.unchecked, "was", "were")} not checked for changes.`,
    gaps.length > 0 && `There are gaps: ${formatList(gaps)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
