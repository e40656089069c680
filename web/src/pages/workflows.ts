// The dashboard is organized around three workflows. A session's source determines which one it belongs to.
import type { Source, Status } from "../api/types";
import type { IconName } from "../ui/icon";

export type Workflow = "review" | "corpus" | "graph";

interface WorkflowInfo {
  name: string;
  icon: IconName;
  heading: string;
  description: string;
  startLabel: string;
  startHref: string;
  /** What a session of this workflow finds, in the plural. */
  itemsName: string;
}

export const WORKFLOWS: Record<Workflow, WorkflowInfo> = {
  review: {
    name: "Literature review",
    icon: "document",
    heading: "Review the literature",
    description: "Bring search results, known papers or a query. Read the likeliest first, and learn when to stop.",
    startLabel: "Start a review",
    startHref: "#/new/review",
    itemsName: "Records",
  },
  corpus: {
    name: "Corpus",
    icon: "globe",
    heading: "Build a corpus",
    description: "Collect the pages of a website or wiki, or the accounts of a community, that are about your topic.",
    startLabel: "Start a crawl",
    startHref: "#/new/corpus",
    itemsName: "Finds",
  },
  graph: {
    name: "Graph study",
    icon: "graph",
    heading: "Study a graph",
    description:
      "Upload a graph, compare crawling strategies on it, draw samples, and find its clusters and key nodes.",
    startLabel: "Upload a graph",
    startHref: "#/graphs",
    itemsName: "Nodes",
  },
};

export const isWorkflow = (text?: string): text is Workflow => text !== undefined && Object.hasOwn(WORKFLOWS, text);

export const getSourceWorkflow = ({ kind }: Source): Workflow =>
  kind === "papers" ? "review" : kind === "graph" ? "graph" : "corpus";

export function getSessionWorkflow(status: Status, source?: Source): Workflow {
  if (status.source === null || status.imported > 0) return "review";
  return source ? getSourceWorkflow(source) : "corpus";
}

export const needsReviewer = (judge: string) => judge === "human" || judge === "model";
