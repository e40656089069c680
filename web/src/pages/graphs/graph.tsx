import { api } from "../../api/client";
import type { Graph } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatQuantity } from "../../lib/format";
import { navigateTo } from "../../lib/route";
import { useQuery } from "../../lib/use-query";
import { DeleteButton } from "../../ui/dialog";
import { QueryView } from "../../ui/feedback";
import { NavLinks, Page } from "../../ui/layout";
import { Compare } from "../compare/compare";
import { Insights } from "../insights/insights";
import { getGraphName } from "./class-picker";

function GraphLayout({ graph, pageId }: { graph: Graph; pageId?: string }) {
  const subject = { graph: graph.id };
  const [compareHref, insightsHref] = [`#/graphs/${graph.id}/compare`, `#/graphs/${graph.id}/insights`];
  const links = [
    { href: compareHref, name: "Compare strategies" },
    { href: insightsHref, name: "Insights" },
  ];
  const actions = useWriteAccess() && (
    <>
      <DeleteButton
        noun="graph"
        consequence="Spoor's copy of the graph is removed."
        onDelete={() => api.delete("graphs/{graph}", subject).then(() => navigateTo("#/graphs"))}
      />
      <a class="button" href={`#/new/graph?graph=${graph.id}`}>
        Crawl it
      </a>
    </>
  );
  const size = `${formatQuantity(graph.nodes, "node")}, ${formatQuantity(graph.edges, "edge")}`;
  return (
    <Page title={getGraphName(graph)} hint={size} actions={actions}>
      <NavLinks
        variant="tabs"
        label="Sections"
        links={links}
        currentHref={pageId === "insights" ? insightsHref : compareHref}
      />
      {pageId === "insights" ? (
        <Insights subject={subject} baseHref={insightsHref} />
      ) : (
        <Compare subject={subject} baseHref={compareHref} graph={graph} />
      )}
    </Page>
  );
}

export function GraphPage({ id, pageId }: { id: string; pageId?: string }) {
  return (
    <QueryView query={useQuery("graphs/{graph}", { graph: id })}>
      {(graph) => <GraphLayout graph={graph} pageId={pageId} />}
    </QueryView>
  );
}
