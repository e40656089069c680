import type { Status } from "../api/types";
import { useScreeningAccess, useWriteAccess } from "../lib/access";
import { formatCount } from "../lib/format";
import { useDocumentTitle } from "../lib/route";
import { usePageVisible } from "../lib/store";
import { useQuery } from "../lib/use-query";
import { Meter } from "../ui/data-display";
import { EmptyState, ErrorNotice, QueryView } from "../ui/feedback";
import { Icon } from "../ui/icon";
import { useCatalog } from "./catalog";
import { getRunFetchCount, getSessionName, SessionOrigin, StateBadge } from "./session/summary";
import { Workers } from "./workers";
import { getSessionWorkflow, WORKFLOWS } from "./workflows";

function WorkflowCards({ isCompact }: { isCompact: boolean }) {
  return (
    <nav class={isCompact ? "workflows compact" : "workflows"} aria-label="Start something new">
      {Object.values(WORKFLOWS).map(({ icon, heading, description, startLabel, startHref }) => (
        <a key={startHref} class="card workflow" href={startHref}>
          <Icon name={icon} />
          <h2>{heading}</h2>
          {!isCompact && <p class="hint">{description}</p>}
          <strong>{startLabel} →</strong>
        </a>
      ))}
    </nav>
  );
}

function SessionRow({ status }: { status: Status }) {
  const workflow = getSessionWorkflow(status, useCatalog().findSource(status.source));
  const opensReview = useScreeningAccess() && status.to_review > 0;
  return (
    <a class="card session-row" href={`#/sessions/${status.id}${opensReview ? "/review" : ""}`}>
      <div>
        <h2 dir="auto">{getSessionName(status)}</h2>
        <p class="hint">
          <SessionOrigin status={status} />
        </p>
      </div>
      <p class="target-count">
        <strong>{formatCount(status.targets)}</strong> relevant
      </p>
      {workflow === "review" ? (
        <Meter name="Screened" used={status.targets + status.others} limit={status.fetched + status.frontier} />
      ) : (
        <Meter name="Fetched" used={getRunFetchCount(status)} limit={status.budget.nodes} />
      )}
      <StateBadge status={status} />
    </a>
  );
}

function Welcome() {
  return (
    <>
      <header class="welcome">
        <h1>Find what you want without fetching everything</h1>
        <p>
          Spoor starts from a few things that you know, learns from each one that it reads, and follows the most
          promising link next.
        </p>
      </header>
      {useWriteAccess() ? (
        <WorkflowCards isCompact={false} />
      ) : (
        <EmptyState title="No sessions yet">They appear here once someone starts one.</EmptyState>
      )}
    </>
  );
}

export function HomePage() {
  const isVisible = usePageVisible();
  const canWrite = useWriteAccess();
  const query = useQuery("sessions", {}, { pollWhile: () => isVisible });
  useDocumentTitle("Home");
  return (
    <div class="page">
      <QueryView query={query}>
        {({ sessions }) =>
          sessions.length === 0 ? (
            <Welcome />
          ) : (
            <>
              {canWrite && <WorkflowCards isCompact />}
              <h1>Sessions</h1>
              <ErrorNotice error={query.error} onRetry={query.refetch} />
              <div class="stack tight">
                {sessions.map((status) => (
                  <SessionRow key={status.id} status={status} />
                ))}
              </div>
              <Workers />
            </>
          )
        }
      </QueryView>
    </div>
  );
}
