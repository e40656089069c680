import { formatCount, formatNumber } from "../lib/format";
import { usePageVisible } from "../lib/store";
import { useQuery } from "../lib/use-query";
import { Table } from "../ui/data-display";
import { EmptyState } from "../ui/feedback";
import { Card } from "../ui/layout";

/** Lists the remote workers, if the daemon uses any. */
export function Workers() {
  const isVisible = usePageVisible();
  const { data } = useQuery("workers", {}, { pollWhile: ({ enabled }) => enabled && isVisible, intervalMs: 2000 });
  if (!data?.enabled) return null;
  return (
    <Card title="Workers">
      {data.workers.length === 0 ? (
        <EmptyState title="No worker is connected">Sessions wait until one joins.</EmptyState>
      ) : (
        <Table
          headings={["Worker", "Host", "Version", "State", "Jobs done", "In flight", "Jobs a second"]}
          rows={data.workers.map(({ id, host, version, state, jobs, in_flight, rate }) => [
            id,
            host,
            version,
            state,
            formatCount(jobs),
            formatCount(in_flight),
            formatNumber(rate),
          ])}
        />
      )}
    </Card>
  );
}
