// Which pages a session has. A section is a tab, and its pages are a second row of links.
import type { ComponentType } from "preact";
import type { Schema } from "../../api/types";
import { Compare } from "../compare/compare";
import { Insights } from "../insights/insights";
import { ConflictsPage } from "../review/conflicts";
import { ReviewPage } from "../review/review";
import { SpotCheckPage } from "../review/spot-check";
import { DuplicatesPage } from "../search/duplicates";
import { YieldPage } from "../search/yield";
import { needsReviewer, WORKFLOWS } from "../workflows";
import { AdjustPage } from "./adjust";
import { useSession, type Session } from "./context";
import { ExportPage } from "./export";
import { FailuresPage } from "./failures";
import { NetworkPage } from "./network";
import { OverviewPage } from "./overview";
import { PrismaPage } from "./prisma";
import { ResultsPage } from "./results";
import { SeedsPage } from "./seeds";
import { listGaps } from "./state-text";
import { UpdatesPage } from "./updates";

export interface SessionPageInfo {
  id: string;
  name: string;
  View: ComponentType;
  badgeCount?: number;
}

function InsightsPage() {
  const { params, href } = useSession();
  return <Insights subject={params} baseHref={`${href}/insights`} />;
}

function ComparePage() {
  const { params, href } = useSession();
  return <Compare subject={params} baseHref={`${href}/compare`} />;
}

export function listSections({ status, workflow }: Session, { access }: Schema<"Access">) {
  const canWrite = access === "full";
  const isAutomatic = status.judge !== "human";
  const overview = { id: "overview", name: "Summary", View: OverviewPage };
  const updates = status.source !== null && { id: "updates", name: "Updates", View: UpdatesPage };
  const failures = listGaps(status).length > 0 && { id: "failures", name: "Gaps", View: FailuresPage };
  const conflicts = status.conflicts !== undefined && {
    id: "conflicts",
    name: (status.reviewers_per_record ?? 1) > 1 ? "Conflicts" : "Maybe",
    View: ConflictsPage,
    badgeCount: status.conflicts,
  };
  const review = access !== "read" &&
    (needsReviewer(status.judge) || status.judge === "llm") && {
      id: "review",
      name: "Screening",
      View: ReviewPage,
      badgeCount: status.to_review,
    };
  const spotCheck = isAutomatic && { id: "check", name: "Spot check", View: SpotCheckPage };
  const results = { id: "results", name: WORKFLOWS[workflow].itemsName, View: ResultsPage };
  const network = status.source !== null && { id: "network", name: "Network", View: NetworkPage };
  const insights = { id: "insights", name: "Insights", View: InsightsPage };
  const compare = isAutomatic && { id: "compare", name: "Compare strategies", View: ComparePage };
  const yields = { id: "yield", name: "Files and searches", View: YieldPage };
  const duplicateCount = status.possible_duplicates + status.merge_conflicts;
  const duplicates = { id: "duplicates", name: "Duplicates", View: DuplicatesPage, badgeCount: duplicateCount };
  const seeds = status.source !== null && {
    id: "seeds",
    name: workflow === "review" ? "Known papers" : "Seeds",
    View: SeedsPage,
  };
  const download = { id: "export", name: "Records", View: ExportPage };
  const prisma = { id: "prisma", name: "PRISMA and methods", View: PrismaPage };
  const limits = canWrite && { id: "adjust", name: "Limits and judge", View: AdjustPage };

  const layouts: Record<typeof workflow, Record<string, (SessionPageInfo | false)[]>> = {
    review: {
      Overview: [overview, failures, updates],
      Search: [yields, seeds, duplicates],
      Review: [review, conflicts, spotCheck],
      Results: [results, network, insights],
      Export: [download, prisma],
      Adjust: [limits],
    },
    corpus: {
      Overview: [overview, failures, updates],
      Review: [review, conflicts, spotCheck],
      Results: [results, network, insights, compare],
      Export: [download],
      Adjust: [limits, canWrite && seeds],
    },
    graph: {
      Overview: [overview, failures],
      Review: [review, conflicts],
      Results: [results, network],
      Analysis: [insights, compare],
      Export: [download],
      Adjust: [limits, canWrite && seeds],
    },
  };
  // The other pages would show a blind reviewer what the others have decided.
  const reviewerLayout = { Review: [review, conflicts], Results: [results] };
  return Object.entries<(SessionPageInfo | false)[]>(access === "reviewer" ? reviewerLayout : layouts[workflow])
    .map(([name, pages]) => ({ name, pages: pages.filter((page) => page !== false) }))
    .filter(({ pages }) => pages.length > 0);
}
