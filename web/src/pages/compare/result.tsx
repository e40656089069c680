import { useState } from "preact/hooks";
import type { Schema } from "../../api/types";
import { formatNumber, formatPercent, formatQuantity, joinDetails } from "../../lib/format";
import { getSeriesColor } from "../../lib/theme";
import { useQuery } from "../../lib/use-query";
import { Chart } from "../../ui/chart";
import { Swatch, Table } from "../../ui/data-display";
import { DownloadButton } from "../../ui/download";
import { QueryView } from "../../ui/feedback";
import { RadioGroup } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { JobNotes } from "../jobs";
import { describeClass, describeSettings } from "./settings";

const CSV_ROUTE = "comparisons/{id}/csv";

interface Metric {
  key: Exclude<keyof Schema<"SampleMetrics">, "share" | "nodes">;
  name: string;
  format: (value: number) => string;
}

const METRICS: Metric[] = [
  { key: "recall", name: "Recall", format: formatPercent },
  { key: "betweenness", name: "Top 10, betweenness", format: formatPercent },
  { key: "closeness", name: "Top 10, closeness", format: formatPercent },
  { key: "target_betweenness", name: "Top 10 relevant, betweenness", format: formatPercent },
  { key: "target_closeness", name: "Top 10 relevant, closeness", format: formatPercent },
  { key: "mean_degree", name: "Mean degree", format: formatNumber },
  { key: "degree_distance", name: "Degree bias", format: (value) => value.toFixed(2) },
];

interface Props {
  job: Schema<"Comparison">;
  result: Schema<"ComparisonResult">;
}

function MetricValue({ band, format }: { band?: Schema<"Band"> | null; format: Metric["format"] }) {
  if (band?.mean == null) return <>–</>;
  return (
    <>
      {format(band.mean)}
      {band.low !== null && band.high !== null && (
        <small>
          {format(band.low)}–{format(band.high)}
        </small>
      )}
    </>
  );
}

function SampleTable({ job: { id }, result }: Props) {
  const [sampleIndex, setSampleIndex] = useState("0");
  const sizeOptions = (result.strategies[0]?.samples ?? []).map(({ share }, index) => ({
    value: String(index),
    name: `${formatPercent(share)} sample`,
  }));
  return (
    <Card
      title="What a sample holds"
      hint={`The whole graph's mean degree is ${formatNumber(result.mean_degree)}. A degree bias of 0 means that the degrees are spread as in the whole graph.`}
      actions={
        <>
          <RadioGroup
            variant="segments"
            label="Size of the sample"
            options={sizeOptions}
            value={sampleIndex}
            onChange={setSampleIndex}
          />
          <DownloadButton route={CSV_ROUTE} params={{ id, table: "samples" }}>
            Samples
          </DownloadButton>
        </>
      }
    >
      <Table
        headings={["Strategy", ...METRICS.map(({ name }) => name)]}
        rows={result.strategies.map(({ name, samples }, index) => [
          <span key={name} class="nowrap">
            <Swatch color={getSeriesColor(index)} /> {name}
          </span>,
          ...METRICS.map(({ key, format }) => (
            <MetricValue key={key} band={samples[Number(sampleIndex)]?.[key]} format={format} />
          )),
        ])}
      />
    </Card>
  );
}

function RecallChart({ job: { id, request }, result }: Props) {
  const title = `Recall for ${describeClass(request)}`;
  const runsText =
    result.runs > 1 ? `the mean of ${result.runs} runs, with its 95% interval` : "one run, so without an interval";
  return (
    <Card
      title={title}
      hint={
        <>
          <p>{joinDetails(`Comparison ${id}`, describeSettings(request))}</p>
          The share found of {formatQuantity(result.targets, "relevant node")}: {runsText}.
        </>
      }
      actions={
        <>
          <DownloadButton route={CSV_ROUTE} params={{ id, table: "curves" }}>
            Curves
          </DownloadButton>
          <DownloadButton route={CSV_ROUTE} params={{ id, table: "steps" }}>
            Every step
          </DownloadButton>
        </>
      }
    >
      <Chart
        title={title}
        caption={describeSettings({ ...request, strategies: null })}
        fileName={`spoor-comparison-${id}-recall`}
        isPercentage
        xLabel="Fetched"
        xValues={result.fetched}
        series={result.strategies.map(({ name, recall }, index) => ({
          name,
          color: getSeriesColor(index),
          values: recall.mean,
          band: recall,
        }))}
      />
    </Card>
  );
}

export function ComparisonResult({ id }: { id: string }) {
  return (
    <QueryView query={useQuery("comparisons/{id}", { id })}>
      {(job) =>
        job.result && (
          <>
            <JobNotes notes={job.result.notes} />
            <RecallChart job={job} result={job.result} />
            <SampleTable job={job} result={job.result} />
          </>
        )
      }
    </QueryView>
  );
}
