import { useState } from "preact/hooks";
import type { JobSubject } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { useRoute } from "../../lib/route";
import { useQuery } from "../../lib/use-query";
import { EmptyState, QueryView } from "../../ui/feedback";
import { Card, NavLinks } from "../../ui/layout";
import { findDisplayedJob, isJobActive, JOB_POLL_INTERVAL_MS, JobStatus } from "../jobs";
import { AnalysisForm, type AnalysisContext } from "./analysis-form";
import { AnalysisResult } from "./analysis-result";
import { QUESTIONS } from "./questions";

function QuestionPanel(context: AnalysisContext) {
  const { subject, question, methods, nodeId } = context;
  const canWrite = useWriteAccess();
  const query = useQuery("analyses", subject, {
    pollWhile: ({ analyses }) => analyses.some(isJobActive),
    intervalMs: JOB_POLL_INTERVAL_MS,
  });
  const jobs = (query.data?.analyses ?? []).filter(({ request }) =>
    methods.some(({ name }) => name === request.method),
  );
  const finishedJob = findDisplayedJob(jobs);
  // A link that names a node must not show the answer for another, unless the user has asked since.
  const [hasAsked, setAsked] = useState(false);
  const displayedJob =
    hasAsked || nodeId === null || finishedJob?.request.options?.node === nodeId ? finishedJob : undefined;
  const showNewestJob = () => {
    setAsked(true);
    query.refetch();
  };
  return (
    <div class="stack">
      <Card title={question.name} hint={question.hint}>
        {canWrite && <AnalysisForm {...context} onStarted={showNewestJob} />}
        {!canWrite && jobs.length === 0 && <EmptyState title="Nobody has asked this yet" />}
      </Card>
      <JobStatus kind="analyses" job={jobs[0]} />
      {displayedJob && <AnalysisResult key={displayedJob.id} id={displayedJob.id} question={question} />}
    </div>
  );
}

/** The analyses, presented as the questions that they answer. */
export function Insights({ subject, baseHref }: { subject: JobSubject; baseHref: string }) {
  const { segments, query } = useRoute();
  const question = QUESTIONS.find(({ kind }) => kind === segments[3]) ?? QUESTIONS[0];
  const href = `${baseHref}/${question.kind}`;
  const draftKey = `${href}?${query.toString()}`;
  const links = QUESTIONS.map(({ kind, name }) => ({ href: `${baseHref}/${kind}`, name }));
  return (
    <div class="with-menu">
      <NavLinks variant="menu" label="Questions" links={links} currentHref={href} />
      <QueryView query={useQuery("analyses/methods", {})}>
        {({ methods }) => (
          <QuestionPanel
            key={draftKey}
            draftKey={draftKey}
            subject={subject}
            question={question}
            methods={methods.filter(({ kind }) => kind === question.kind)}
            nodeId={query.get("node")}
          />
        )}
      </QueryView>
    </div>
  );
}
