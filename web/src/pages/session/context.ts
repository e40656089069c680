import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Params, Route } from "../../api/routes";
import type { Schema, SourceSpec, Status } from "../../api/types";
import { useQuery } from "../../lib/use-query";
import type { Workflow } from "../workflows";

/** The refresh interval of views that show the user's own changes. */
export const FAST_REFRESH_MS = 150;

export interface Session {
  /** The path parameters of the session's routes. */
  params: { session: string };
  href: string;
  status: Status;
  /** Changes whenever the session does. */
  version: string;
  spec: Schema<"SessionSpec">;
  refetchSpec: () => void;
  sourceSpecs: SourceSpec[];
  workflow: Workflow;
  keywords: string[];
  openNode: (id: string) => void;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession() {
  const session = useContext(SessionContext);
  if (!session) throw new Error("useSession was called outside a SessionContext");
  return session;
}

type Subroute<R> = R extends `sessions/{session}/${infer Name}` ? Name : never;
type SessionRoute<Name extends string> = Extract<Route<"get">, `sessions/{session}/${Name}`>;

/** GETs a route of the session, and again when the session changes, at most once in `intervalMs`. */
export function useSessionQuery<Name extends Subroute<Route<"get">>>(
  name: Name,
  query: Omit<Params<"get", SessionRoute<Name>>, "session">,
  intervalMs?: number,
) {
  const { params, version } = useSession();
  const route = `sessions/{session}/${name}` as SessionRoute<Name>;
  return useQuery(route, { ...params, ...query } as Params<"get", SessionRoute<Name>>, { version, intervalMs });
}
