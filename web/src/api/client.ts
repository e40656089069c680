import { createStore } from "../lib/store";
import type { Body, Method, Params, Reply, Route } from "./routes";
import { getToken, rejectToken } from "./token";

const RECONNECT_INTERVAL_MS = 1000;
const PROXY_ERROR_STATUSES = [502, 503, 504];

/** An error response from the daemon. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, detail: string) {
    super(detail);
    this.status = status;
  }
}

/** A request that got no response from the daemon. */
export class ConnectionError extends Error {}

export const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof ApiError && statuses.includes(error.status);

/** Whether the daemon responded to the latest request. While it is false, a probe request repeats. */
export const connectionStore = createStore(true);
let probeTimer: ReturnType<typeof setTimeout> | undefined;

function reportDisconnection() {
  connectionStore.set(false);
  clearTimeout(probeTimer);
  probeTimer = setTimeout(() => void sendRequest("get", "whoami").catch(() => undefined), RECONNECT_INTERVAL_MS);
  return new ConnectionError("Spoor does not answer. Is it still running?");
}

/** Fills the route's {placeholders} from `params`, and appends the other non-empty values as the query. */
export function buildPath(route: string, params: object = {}) {
  const values = new Map(Object.entries(params as Record<string, string | number | boolean | undefined>));
  const path = route.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(values.get(name) ?? ""));
  const query = [...values].flatMap(([name, value]) =>
    value === undefined || value === "" || route.includes(`{${name}}`) ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return query.length > 0 ? `${path}?${query.join("&")}` : path;
}

/** Sends a Blob or FormData body unchanged, and any other as JSON. Throws unless the status is 2xx. */
export async function sendRequest(method: Method, path: string, body?: unknown, signal?: AbortSignal) {
  const isRaw = body === undefined || body instanceof Blob || body instanceof FormData;
  const token = getToken();
  const response = await fetch(`api/v1/${path}`, {
    method: method.toUpperCase(),
    signal,
    cache: "no-store",
    headers: {
      Authorization: `Bearer ${encodeURI(token ?? "")}`,
      ...(!isRaw && { "Content-Type": "application/json" }),
    },
    body: isRaw ? body : JSON.stringify(body),
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : reportDisconnection();
  });
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  if (!isProblem && PROXY_ERROR_STATUSES.includes(response.status)) throw reportDisconnection();
  connectionStore.set(true);
  if (response.ok) return response;
  if (response.status === 401 && token === getToken()) rejectToken();
  const problem = isProblem ? ((await response.json()) as { detail: string }) : undefined;
  throw new ApiError(response.status, problem?.detail ?? `the server answered with status ${response.status}`);
}

function createCaller<M extends Method>(method: M) {
  return async <R extends Route<M>>(
    route: R,
    params: Params<M, R>,
    options: { body?: Body<M, R> | Blob | FormData; signal?: AbortSignal } = {},
  ) => {
    const response = await sendRequest(method, buildPath(route, params), options.body, options.signal);
    return (response.status === 204 ? undefined : await response.json()) as Reply<M, R>;
  };
}

export const api = {
  get: createCaller("get"),
  post: createCaller("post"),
  patch: createCaller("patch"),
  delete: createCaller("delete"),
};
