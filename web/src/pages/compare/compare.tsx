import { api } from "../../api/client";
import type { Graph, JobSubject, Schema } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { bindField, parseOptionalNumber } from "../../lib/form";
import { capitalizeText, formatTime, formatValue, joinDetails } from "../../lib/format";
import { navigateTo, useRoute } from "../../lib/route";
import { useAction } from "../../lib/use-action";
import { useDraftForm } from "../../lib/use-draft";
import { useQuery } from "../../lib/use-query";
import { Button } from "../../ui/button";
import { EmptyState, ErrorNotice, QueryView } from "../../ui/feedback";
import { Checkbox, CheckboxGroup, Form, NumberField } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { ClassPicker, getDefaultClass } from "../graphs/class-picker";
import { findDisplayedJob, isJobActive, JOB_POLL_INTERVAL_MS, JobStatus } from "../jobs";
import { ComparisonResult } from "./result";
import { describeClass, describeSettings, listStrategyNames } from "./settings";

type Comparison = Schema<"Comparison">;

const DEFAULT_STRATEGIES = ["guided", "ssnet", "degree", "bfs", "random"];
const DEFAULT_RUN_COUNT = 5;

interface Props {
  subject: JobSubject;
  baseHref: string;
  graph?: Graph;
}

/** The strategies that select nodes by themselves, then the samplers that need the whole graph. */
function useStrategyOptions() {
  const strategies = useQuery("strategies", {}).data?.strategies ?? [];
  const methods = useQuery("analyses/methods", {}).data?.methods ?? [];
  const samplers = methods.filter(
    ({ kind, name }) => kind === "sample" && !strategies.some((other) => other.name === name),
  );
  return [...strategies.filter(({ name }) => name !== "external"), ...samplers].map(({ name, summary }) => ({
    value: name,
    name,
    hint: summary,
  }));
}

/** The form starts with the settings of `template`, which is the comparison shown below it. */
function ComparisonForm({
  subject,
  baseHref,
  graph,
  template,
  onStarted,
}: Props & { template?: Comparison; onStarted: () => void }) {
  const request = template?.request ?? {};
  const form = useDraftForm(`${baseHref}:${template?.id ?? ""}`, {
    nodeClass:
      request.class != null
        ? { column: request.column ?? "class", value: request.class }
        : graph && getDefaultClass(graph),
    strategies: listStrategyNames(request) ?? DEFAULT_STRATEGIES,
    runs: formatValue(request.runs ?? DEFAULT_RUN_COUNT),
    nodes: formatValue(request.nodes),
    blind: request.blind ?? false,
  });
  const { nodeClass, strategies, runs, nodes, blind } = form.values;
  const strategyOptions = useStrategyOptions();
  const action = useAction();
  const startComparison = async () => {
    const classKeys = graph && { column: nodeClass?.column, class: nodeClass?.value };
    const body = { ...subject, ...classKeys, strategies, runs: Number(runs), nodes: parseOptionalNumber(nodes), blind };
    await api.post("comparisons", {}, { body });
    onStarted();
  };
  const classPicker = graph && nodeClass && (
    <ClassPicker graph={graph} {...bindField(form, "nodeClass")} value={nodeClass} />
  );
  if (graph?.columns.length === 0) return classPicker;
  return (
    <Form action={action} onSubmit={startComparison}>
      <div class="columns">
        {classPicker}
        <div class="field-grid">
          <NumberField label="Runs" required max={100} {...bindField(form, "runs")} />
          <NumberField label="Fetches in a run" placeholder="Half the graph" {...bindField(form, "nodes")} />
        </div>
      </div>
      <CheckboxGroup label="Strategies and samplers" options={strategyOptions} {...bindField(form, "strategies")} />
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button variant="primary" disabled={strategies.length === 0}>
          Compare
        </Button>
        <Checkbox label="Blind: hide a node's text until it is fetched" {...bindField(form, "blind")} />
      </div>
    </Form>
  );
}

function ComparisonHistory({
  jobs,
  baseHref,
  displayedJob,
}: {
  jobs: Comparison[];
  baseHref: string;
  displayedJob?: Comparison;
}) {
  return (
    <Card title="Past comparisons">
      <ol class="list compact">
        {jobs.map((job) => {
          const name = `Comparison ${job.id}: ${describeClass(job.request)}`;
          return (
            <li key={job.id}>
              <div>
                {job.state === "finished" && job !== displayedJob ? <a href={`${baseHref}/${job.id}`}>{name}</a> : name}
                <p class="hint">{joinDetails(describeSettings(job.request), formatTime(job.created), job.error)}</p>
              </div>
              {job === displayedJob && <span class="tag success">Shown</span>}
              {job.state !== "finished" && <span class="tag">{capitalizeText(job.state)}</span>}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}

export function Compare(props: Props) {
  const { subject, baseHref, graph } = props;
  const canWrite = useWriteAccess();
  const selectedId = useRoute().segments[3];
  const query = useQuery("comparisons", subject, {
    pollWhile: ({ comparisons }) => comparisons.some(isJobActive),
    intervalMs: JOB_POLL_INTERVAL_MS,
  });
  const showNewestJob = () => {
    navigateTo(baseHref);
    query.refetch();
  };
  return (
    <QueryView query={query}>
      {({ comparisons: jobs }) => {
        const selectedJob = jobs.find(({ id, state }) => id === selectedId && state === "finished");
        const displayedJob = selectedJob ?? findDisplayedJob(jobs);
        return (
          <>
            <Card
              title="Which strategy finds the most?"
              hint={`Each crawls ${graph ? "this graph" : "what this session has fetched"} from the same seeds. Nothing is sent anywhere.`}
            >
              {canWrite && <ComparisonForm {...props} template={displayedJob ?? jobs[0]} onStarted={showNewestJob} />}
              {!canWrite && jobs.length === 0 && <EmptyState title="Nobody has run a comparison yet" />}
            </Card>
            {!selectedJob && <JobStatus kind="comparisons" job={jobs[0]} />}
            {displayedJob && <ComparisonResult key={displayedJob.id} id={displayedJob.id} />}
            {jobs.length > 0 && <ComparisonHistory jobs={jobs} baseHref={baseHref} displayedJob={displayedJob} />}
          </>
        );
      }}
    </QueryView>
  );
}
