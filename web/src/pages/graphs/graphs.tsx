import { useWriteAccess } from "../../lib/access";
import { formatCount, formatTime } from "../../lib/format";
import { useQuery } from "../../lib/use-query";
import { Table } from "../../ui/data-display";
import { EmptyState, QueryView } from "../../ui/feedback";
import { Card, Page } from "../../ui/layout";
import { getGraphName } from "./class-picker";
import { GraphUpload } from "./upload";

export function GraphsPage() {
  const canWrite = useWriteAccess();
  return (
    <Page
      isNarrow
      title="Graphs"
      hint="Recorded networks, to analyze, and to try strategies on before you spend any quota."
    >
      {canWrite && <GraphUpload />}
      <Card title="Uploaded graphs">
        <QueryView query={useQuery("graphs", {})}>
          {({ graphs }) =>
            graphs.length === 0 ? (
              <EmptyState title="No graphs yet" />
            ) : (
              <Table
                headings={["Name", "Nodes", "Edges", "Uploaded"]}
                rows={graphs.map((graph) => [
                  <a key={graph.id} href={`#/graphs/${graph.id}`}>
                    {getGraphName(graph)}
                  </a>,
                  formatCount(graph.nodes),
                  formatCount(graph.edges),
                  formatTime(graph.created),
                ])}
              />
            )
          }
        </QueryView>
      </Card>
    </Page>
  );
}
