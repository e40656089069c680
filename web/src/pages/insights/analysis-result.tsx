import { useContext, useState } from "preact/hooks";
import { formatNumber, formatQuantity, formatTime, formatValue, joinDetails } from "../../lib/format";
import { useQuery } from "../../lib/use-query";
import { DownloadButton } from "../../ui/download";
import { QueryView } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { JobNotes } from "../jobs";
import { SessionContext } from "../session/context";
import { ClusterList, ClusterNetwork, Quotations } from "./clusters";
import type { Question } from "./questions";
import { ResultRows } from "./result-rows";

const formatEntries = <Value,>(entries: Record<string, Value | null>, format: (value: Value) => string) =>
  Object.entries(entries).map(([name, value]) => value !== null && `${name.replaceAll("_", " ")} ${format(value)}`);

export function AnalysisResult({ id, question }: { id: string; question: Question }) {
  const isInSession = useContext(SessionContext) !== null;
  const [selectedGroup, setSelectedGroup] = useState<number>();
  return (
    <QueryView query={useQuery("analyses/{id}", { id })}>
      {({ request, created, result }) => {
        if (!result) return null;
        const hasClusters = result.kind === "cluster";
        const details = joinDetails(
          `${request.method} on ${formatQuantity(result.nodes, "node")}`,
          ...formatEntries(request.options ?? {}, formatValue),
          formatTime(created),
          ...formatEntries(result.figures, formatNumber),
        );
        const download = (
          <DownloadButton route="analyses/{id}/csv" params={{ id }}>
            CSV
          </DownloadButton>
        );
        return (
          <Card title="Answer" hint={details} actions={download}>
            <JobNotes notes={result.notes} />
            {hasClusters && isInSession && <ClusterNetwork id={id} selectedGroup={selectedGroup} />}
            {hasClusters && (
              <ClusterList groups={result.groups} selectedGroup={selectedGroup} onSelect={setSelectedGroup} />
            )}
            <Quotations sentences={result.summary} />
            {(!hasClusters || selectedGroup !== undefined) && (
              <ResultRows id={id} result={result} question={question} group={selectedGroup} hasLabels={isInSession} />
            )}
          </Card>
        );
      }}
    </QueryView>
  );
}
