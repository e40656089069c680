import { connectionStore } from "./api/client";
import { tokenStore } from "./api/token";
import { AccessContext, useWriteAccess } from "./lib/access";
import { useRoute } from "./lib/route";
import { useStore } from "./lib/store";
import { useQuery } from "./lib/use-query";
import { CatalogContext } from "./pages/catalog";
import { GraphPage } from "./pages/graphs/graph";
import { GraphsPage } from "./pages/graphs/graphs";
import { HomePage } from "./pages/home";
import { NewSessionPage } from "./pages/new/new-session";
import { SessionPage } from "./pages/session/session";
import { SettingsPage } from "./pages/settings/settings";
import { SignInPage } from "./pages/sign-in";
import { isWorkflow } from "./pages/workflows";
import { ConfirmationHost } from "./ui/dialog";
import { Notice, QueryView } from "./ui/feedback";
import { NavLinks, Page } from "./ui/layout";

const MAIN_LINKS = [
  { href: "#/sessions", name: "Home" },
  { href: "#/graphs", name: "Graphs" },
  { href: "#/settings", name: "Settings" },
];

function Router() {
  const { segments, query } = useRoute();
  const canWrite = useWriteAccess();
  const [section = "sessions", id, pageId] = segments;
  if (section === "sessions") return id ? <SessionPage key={id} id={id} pageId={pageId} /> : <HomePage />;
  if (section === "graphs") return id ? <GraphPage key={id} id={id} pageId={pageId} /> : <GraphsPage />;
  if (section === "new" && canWrite && isWorkflow(id))
    return <NewSessionPage key={id + query.toString()} workflow={id} query={query} />;
  if (section === "settings") return <SettingsPage />;
  return (
    <Page title="No such page">
      <a href="#/">Back to the start page</a>
    </Page>
  );
}

function AuthenticatedApp() {
  const identity = useQuery("whoami", {});
  // Definitions and keys can also change through the API, so each section reloads the catalog.
  const catalog = useQuery("sources", {}, { version: useRoute().segments[0], intervalMs: 0 });
  return (
    <QueryView query={identity}>
      {(access) => (
        <QueryView query={catalog}>
          {(sourceList) => (
            <AccessContext.Provider value={access}>
              <CatalogContext.Provider value={{ ...sourceList, refetch: catalog.refetch }}>
                <Router />
                <ConfirmationHost />
              </CatalogContext.Provider>
            </AccessContext.Provider>
          )}
        </QueryView>
      )}
    </QueryView>
  );
}

export function App() {
  const { token, isRejected } = useStore(tokenStore);
  const isConnected = useStore(connectionStore);
  const [section = "sessions"] = useRoute().segments;
  return (
    <>
      <header class="top-bar">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" />
          Spoor
        </a>
        {token && <NavLinks variant="pills" label="Main" links={MAIN_LINKS} currentHref={`#/${section}`} />}
      </header>
      <main class="stack">
        {!isConnected && <Notice tone="warning">Spoor does not answer. Reconnecting…</Notice>}
        {token ? <AuthenticatedApp key={token} /> : <SignInPage isRejected={isRejected} />}
      </main>
    </>
  );
}
