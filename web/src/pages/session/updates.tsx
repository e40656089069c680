// Later runs of a finished session, started by hand or on a schedule.
import { api } from "../../api/client";
import { useWriteAccess } from "../../lib/access";
import { formatCount, formatTime, formatValue } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { ActionButton } from "../../ui/button";
import { Table } from "../../ui/data-display";
import { ErrorNotice, QueryView } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { useSession, useSessionQuery } from "./context";

/** Each value is an interval in hours. */
const SCHEDULE_OPTIONS = [
  { value: "", name: "Never" },
  { value: "24", name: "Every day" },
  { value: "168", name: "Every week" },
  { value: "720", name: "Every 30 days" },
];

function RefreshControls() {
  const { params, status } = useSession();
  const action = useAction();
  const hours = formatValue(status.schedule?.every_hours);
  const isListed = SCHEDULE_OPTIONS.some(({ value }) => value === hours);
  const setSchedule = (value: string) =>
    action.run(() =>
      api.patch("sessions/{session}", params, { body: { schedule: value ? { every_hours: Number(value) } : null } }),
    );
  return (
    <>
      <div class="field-row">
        <Select
          label="Check by itself"
          hint={status.next_run && `The next run starts ${formatTime(status.next_run)}.`}
          options={isListed ? SCHEDULE_OPTIONS : [...SCHEDULE_OPTIONS, { value: hours, name: `Every ${hours} hours` }]}
          value={hours}
          onChange={setSchedule}
        />
        <ActionButton
          variant="primary"
          disabled={status.state !== "finished"}
          task={() => api.post("sessions/{session}/refresh", params)}
        >
          Check now
        </ActionButton>
      </div>
      {status.state !== "finished" && <p class="hint">The present run must finish first.</p>}
      <ErrorNotice error={action.error} />
    </>
  );
}

export function UpdatesPage() {
  return (
    <Card
      title="What is new"
      hint="Each run looks for new and changed results, with the whole budget again. All decisions are kept."
    >
      {useWriteAccess() && <RefreshControls />}
      <QueryView query={useSessionQuery("runs", {})}>
        {({ runs }) => (
          <Table
            headings={[
              "Run",
              "Started",
              "New",
              "Relevant among them",
              "Checked",
              "Changed",
              "Gone",
              "Not checked",
              "Requests",
            ]}
            rows={runs
              .toReversed()
              .map(({ run, started, fetched, targets, checked, changed, gone, unchecked, spent }) => [
                run,
                started ? formatTime(started) : "–",
                ...[fetched, targets, checked, changed, gone, unchecked, spent.requests].map(formatCount),
              ])}
          />
        )}
      </QueryView>
    </Card>
  );
}
