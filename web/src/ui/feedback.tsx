import type { ComponentChildren } from "preact";
import { ConnectionError, connectionStore } from "../api/client";
import { formatSentence } from "../lib/format";
import { useStore } from "../lib/store";
import type { Query } from "../lib/use-query";

interface NoticeProps {
  tone?: "info" | "warning" | "error";
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone = "info", action, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "status"}>
      <div>{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, onRetry }: { error?: Error; onRetry?: () => void }) {
  const isConnected = useStore(connectionStore);
  if (!error) return null;
  const action = onRetry && (
    <button type="button" onClick={onRetry}>
      Try again
    </button>
  );
  const hasRecovered = error instanceof ConnectionError && isConnected;
  return (
    <Notice tone={hasRecovered ? "warning" : "error"} action={action}>
      {hasRecovered
        ? "Spoor is back. Your last action was interrupted, so try it again."
        : formatSentence(error.message)}
    </Notice>
  );
}

export function Spinner({ children = "Loading…" }: { children?: ComponentChildren }) {
  return (
    <p class="spinner" role="status">
      {children}
    </p>
  );
}

export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty-state">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Shows a query's loading state or error until it has data, and then renders `children` with the data. */
export function QueryView<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  if (query.data !== undefined) return <>{children(query.data)}</>;
  return query.error ? <ErrorNotice error={query.error} onRetry={query.refetch} /> : <Spinner />;
}
