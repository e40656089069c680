import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { buildPath, ConnectionError, hasStatus, sendRequest } from "../api/client";
import type { Params, Reply, Route } from "../api/routes";

const RETRY_DELAY_MS = 1000;
/** The delay before a refetch, as a multiple of the last response time, so that watching a crawl does not slow it. */
const BACKOFF_FACTOR = 4;

export interface Query<Data> {
  data?: Data;
  error?: Error;
  refetch: () => void;
}

export interface QueryOptions<Data> {
  /** Refetches when this value changes. */
  version?: unknown;
  /** Polls while this returns true for the latest reply. */
  pollWhile?: (data: Data) => boolean;
  /** The minimum time between two requests. */
  intervalMs?: number;
}

interface QueryResult<Data> {
  path: string;
  version: unknown;
  responseMs: number;
  data?: Data;
  error?: Error;
}

/** GETs a route, unless `params` is null. The last reply stays during a refetch, and transient errors are retried. */
export function useQuery<R extends Route<"get">>(
  route: R,
  params: Params<"get", R> | null,
  { version, pollWhile, intervalMs = 1000 }: QueryOptions<Reply<"get", R>> = {},
): Query<Reply<"get", R>> {
  type Data = Reply<"get", R>;
  const path = params === null ? null : buildPath(route, params);
  const [lastResult, setLastResult] = useState<QueryResult<Data>>();
  const [refetchCount, setRefetchCount] = useState(0);
  const refetch = useCallback(() => setRefetchCount((count) => count + 1), []);
  const latestVersion = useRef(version);
  latestVersion.current = version;

  useEffect(() => {
    if (path === null) return;
    const controller = new AbortController();
    const startTime = performance.now();
    const requestKey = { path, version: latestVersion.current };
    const storeOutcome = (outcome: { data: Data } | { error: Error }) => {
      if (controller.signal.aborted) return;
      const responseMs = performance.now() - startTime;
      setLastResult((last) => ({
        data: last?.path === path ? last.data : undefined,
        ...requestKey,
        responseMs,
        ...outcome,
      }));
    };
    sendRequest("get", path, undefined, controller.signal)
      .then((response) => response.json() as Promise<Data>)
      .then(
        (data) => storeOutcome({ data }),
        (error: unknown) => storeOutcome({ error: error as Error }),
      );
    return () => controller.abort();
  }, [path, refetchCount]);

  const result = lastResult?.path === path ? lastResult : undefined;
  const shouldRetry = result?.error instanceof ConnectionError || hasStatus(result?.error, 429, 503);
  const shouldPoll = result?.data !== undefined && !result.error && pollWhile?.(result.data);
  const isStale = result !== undefined && (shouldRetry || shouldPoll || result.version !== version);
  useEffect(() => {
    if (!isStale) return;
    const delayMs = shouldRetry ? RETRY_DELAY_MS : Math.max(intervalMs, result.responseMs * BACKOFF_FACTOR);
    const timer = setTimeout(refetch, delayMs);
    return () => clearTimeout(timer);
  }, [isStale, shouldRetry, result, intervalMs, refetch]);

  // The application shows one banner for a lost connection.
  const error = result?.error instanceof ConnectionError ? undefined : result?.error;
  return { data: result?.data, error, refetch };
}
