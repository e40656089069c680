// How a session is identified, in the list of sessions and on its own page.
import type { Status } from "../../api/types";
import { capitalizeText, formatList, formatTime, joinDetails } from "../../lib/format";
import { useCatalog } from "../catalog";
import { getSessionWorkflow, WORKFLOWS } from "../workflows";

export const getSessionName = (status: Status) => status.name || `Session ${status.id}`;

/** The `nodes` budget applies to each run alone. */
export const getRunFetchCount = (status: Status) => status.run_summary?.fetched ?? status.fetched;

function getStateName({ state, waiting, stop_reason, retrying }: Status) {
  if (waiting?.for === "person") return "Waiting for you";
  if (stop_reason === "incomplete") return "Incomplete";
  if (stop_reason === "budget") return "Budget spent";
  return state === "running" && retrying > 0 ? "Retrying" : capitalizeText(state);
}

export function StateBadge({ status }: { status: Status }) {
  return <span class={`state-badge ${status.state}`}>{getStateName(status)}</span>;
}

export function SessionOrigin({ status }: { status: Status }) {
  const { findSource, getSourceTitle } = useCatalog();
  const sourceNames = [
    ...(status.imported > 0 ? ["Files"] : []),
    ...status.sources.map(({ type }) => getSourceTitle(type)),
  ];
  const workflow = getSessionWorkflow(status, findSource(status.source));
  const site = workflow === "corpus" && status.site;
  return (
    <span>{joinDetails(WORKFLOWS[workflow].name, formatList(sourceNames), site, formatTime(status.created))}</span>
  );
}
