// Analyses and comparisons are background jobs, which the daemon stores with their requests.
import { api } from "../api/client";
import type { Schema } from "../api/types";
import { useWriteAccess } from "../lib/access";
import { formatSentence } from "../lib/format";
import { ActionButton } from "../ui/button";
import { Notice } from "../ui/feedback";

type Job = Schema<"JobFields">;

export const JOB_POLL_INTERVAL_MS = 200;

export const isJobActive = ({ state }: Job) => state === "queued" || state === "running";

/** The newest finished job of a list, unless a newer one is active. A cancelled or failed job hides no result. */
export const findDisplayedJob = <Item extends Job>(jobs: Item[]) =>
  jobs[0] && isJobActive(jobs[0]) ? undefined : jobs.find(({ state }) => state === "finished");

/** Shows the progress of a job, or why it has no result. */
export function JobStatus({ kind, job }: { kind: "analyses" | "comparisons"; job?: Job }) {
  const canWrite = useWriteAccess();
  if (!job || job.state === "finished") return null;
  if (job.state === "failed")
    return <Notice tone="error">{formatSentence(job.error ?? "the latest run failed")}</Notice>;
  if (job.state === "cancelled") return <Notice>The latest run was cancelled.</Notice>;
  return (
    <div class="card">
      <div class="row">
        <span role="status">{job.state === "queued" ? "Waiting for its turn…" : "Working…"}</span>
        <progress class="grow" aria-label="Progress" value={job.progress} max={1} />
        {canWrite && <ActionButton task={() => api.post(`${kind}/{id}/cancel`, { id: job.id })}>Cancel</ActionButton>}
      </div>
    </div>
  );
}

export function JobNotes({ notes }: { notes: string[] }) {
  return notes.length > 0 ? <Notice>{notes.map(formatSentence).join(" ")}</Notice> : null;
}
