import { useEffect, useState } from "preact/hooks";
import { hasStatus } from "../../api/client";
import { useAccess, useWriteAccess } from "../../lib/access";
import { useQuery } from "../../lib/use-query";
import { QueryView } from "../../ui/feedback";
import { NavLinks, Page } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { NodeDrawer } from "../nodes/node-drawer";
import { getSessionWorkflow } from "../workflows";
import { SessionContext, useSession, type Session } from "./context";
import { Controls } from "./controls";
import { listSections } from "./sections";
import { getSessionName, SessionOrigin, StateBadge } from "./summary";
import { useStatus } from "./use-status";

function SessionLayout({ pageId }: { pageId?: string }) {
  const session = useSession();
  const { status, href } = session;
  const canWrite = useWriteAccess();
  const sections = listSections(session, useAccess());
  const section = sections.find(({ pages }) => pages.some(({ id }) => id === pageId)) ?? sections[0];
  const page = section?.pages.find(({ id }) => id === pageId) ?? section?.pages[0];
  if (!section || !page) return null;
  const getHref = (target?: { id: string }) => `${href}/${target?.id ?? ""}`;
  const tabs = sections.map(({ name, pages }) => ({
    name,
    href: getHref(pages[0]),
    badgeCount: pages.reduce((sum, { badgeCount = 0 }) => sum + badgeCount, 0),
  }));
  const pageLinks = section.pages.map((info) => ({ ...info, href: getHref(info) }));
  const summary = (
    <div class="row">
      <StateBadge status={status} />
      <SessionOrigin status={status} />
    </div>
  );
  return (
    <Page title={getSessionName(status)} hint={summary} actions={canWrite && <Controls />}>
      <NavLinks variant="tabs" label="Sections" links={tabs} currentHref={getHref(section.pages[0])} />
      {pageLinks.length > 1 && <NavLinks variant="pills" label="Pages" links={pageLinks} currentHref={getHref(page)} />}
      <page.View />
    </Page>
  );
}

function SessionProvider({
  status,
  spec,
  refetchSpec,
  pageId,
}: Pick<Session, "status" | "spec" | "refetchSpec"> & { pageId?: string }) {
  const [openNodeId, setOpenNodeId] = useState<string>();
  useEffect(() => setOpenNodeId(undefined), [pageId]);
  const judgeKeywords = typeof spec.judge === "object" && spec.judge.type === "regex" ? spec.judge.keywords : null;
  const session: Session = {
    params: { session: status.id },
    href: `#/sessions/${status.id}`,
    status,
    version: JSON.stringify(status),
    spec,
    refetchSpec,
    sourceSpecs: (spec.sources ?? (spec.source ? [spec.source] : [])).map((source) =>
      typeof source === "string" ? { type: source } : source,
    ),
    workflow: getSessionWorkflow(status, useCatalog().findSource(status.source)),
    keywords: [...(spec.keywords ?? []), ...(judgeKeywords ?? [])],
    openNode: setOpenNodeId,
  };
  return (
    <SessionContext.Provider value={session}>
      <SessionLayout pageId={pageId} />
      {openNodeId !== undefined && <NodeDrawer id={openNodeId} onClose={() => setOpenNodeId(undefined)} />}
    </SessionContext.Provider>
  );
}

export function SessionPage({ id, pageId }: { id: string; pageId?: string }) {
  const statusQuery = useStatus(id);
  const specQuery = useQuery("sessions/{session}/spec", { session: id });
  if (hasStatus(statusQuery.error, 404))
    return (
      <Page title="No such session" hint="It may have been deleted.">
        <a href="#/">Back to the start page</a>
      </Page>
    );
  return (
    <QueryView query={statusQuery}>
      {(status) => (
        <QueryView query={specQuery}>
          {(spec) => <SessionProvider status={status} spec={spec} refetchSpec={specQuery.refetch} pageId={pageId} />}
        </QueryView>
      )}
    </QueryView>
  );
}
