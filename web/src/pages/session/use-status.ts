import { useEffect, useState } from "preact/hooks";
import { buildPath } from "../../api/client";
import { subscribeToEvents } from "../../api/events";
import type { Status } from "../../api/types";
import { usePageVisible } from "../../lib/store";
import { useQuery, type Query } from "../../lib/use-query";

/** Only the event stream updates the status, because the reply to a change may arrive after a newer event. */
export function useStatus(session: string): Query<Status> {
  const { data: initialStatus, error, refetch } = useQuery("sessions/{session}", { session });
  const [status, setStatus] = useState<Status>();

  // A browser allows six connections to a host, so hidden tabs release theirs.
  const isSubscribed = usePageVisible() && initialStatus !== undefined;
  useEffect(() => {
    if (!isSubscribed) return;
    const controller = new AbortController();
    void subscribeToEvents(buildPath("sessions/{session}/events", { session, only: "status" }), controller.signal, {
      onEvent: ({ event, data }) => {
        if (event === "status") setStatus(JSON.parse(data) as Status);
      },
      // The refetch reports a deleted session, a revoked token or a lost connection.
      onDisconnect: refetch,
    });
    return () => controller.abort();
  }, [session, isSubscribed, refetch]);

  return { data: status ?? initialStatus, error, refetch };
}
