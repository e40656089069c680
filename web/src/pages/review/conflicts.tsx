import type { Label, Schema } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatCount, formatList, formatPercent } from "../../lib/format";
import { ActionButton } from "../../ui/button";
import { Table } from "../../ui/data-display";
import { EmptyState } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { Paginated } from "../../ui/paginated";
import { LabelTag } from "../nodes/node-name";
import { RecordView } from "../nodes/record";
import { FAST_REFRESH_MS, useSession } from "../session/context";
import { useDecide } from "./use-decide";

/** The API's name for decisions made with the full token. */
const OWNER_NAME = "owner";

export function ReviewerDecisions({ decisions }: { decisions: Schema<"ReviewerDecision">[] }) {
  return (
    <ul class="field-grid">
      {decisions.map(({ reviewer, label, reason, note }, index) => (
        <li key={index} class="reviewer-decision">
          <p dir="auto">
            <strong>{reviewer}</strong> <LabelTag label={label} /> {reason}
          </p>
          {note && <p class="hint">“{note}”</p>}
        </li>
      ))}
    </ul>
  );
}

function ConflictCard({ conflict, onResolved }: { conflict: Schema<"Conflict">; onResolved: () => void }) {
  const { node, decisions } = conflict;
  const sendDecision = useDecide();
  const expected_label = decisions.find(({ reviewer }) => reviewer === OWNER_NAME)?.label ?? null;
  const resolveAs = (label: Label, reason?: string) => () =>
    sendDecision({ node, label, reason, expected_label }).then(onResolved);
  const { exclusion_reasons } = useSession().spec;
  const reasons = exclusion_reasons?.filter((reason) => decisions.some((decision) => decision.reason === reason));
  return (
    <li class="card">
      <RecordView node={{ ...conflict, id: node }} />
      <ReviewerDecisions decisions={decisions} />
      {useWriteAccess() && (
        <div class="row">
          <ActionButton task={resolveAs("target")}>Mark relevant</ActionButton>
          <ActionButton task={resolveAs("other")}>Mark not relevant</ActionButton>
          {reasons?.map((reason) => (
            <ActionButton key={reason} task={resolveAs("other", reason)}>
              Not relevant: {reason}
            </ActionButton>
          ))}
        </div>
      )}
    </li>
  );
}

function AgreementTable({ agreement }: Pick<Schema<"ConflictPage">, "agreement">) {
  return (
    <Card title="Agreement" hint="On the records that both have decided independently.">
      <Table
        headings={["Reviewers", "Records", "Agreed", "Cohen's kappa"]}
        rows={agreement.map(({ reviewers, records, agreed, kappa }) => [
          formatList(reviewers),
          formatCount(records),
          `${formatCount(agreed)} (${formatPercent(agreed / records)})`,
          kappa?.toFixed(2) ?? "–",
        ])}
      />
    </Card>
  );
}

export function ConflictsPage() {
  const { params, version } = useSession();
  return (
    <Paginated
      label="conflicts"
      route="sessions/{session}/conflicts"
      params={{ ...params, limit: 10 }}
      version={version}
      intervalMs={FAST_REFRESH_MS}
    >
      {({ conflicts, agreement }, refetch) => (
        <>
          {agreement.length > 0 && <AgreementTable agreement={agreement} />}
          {conflicts.length === 0 ? (
            <EmptyState title="No record waits for a final decision" />
          ) : (
            <ol class="stack" aria-label="Records that need a final decision">
              {conflicts.map((conflict) => (
                <ConflictCard key={conflict.node} conflict={conflict} onResolved={refetch} />
              ))}
            </ol>
          )}
        </>
      )}
    </Paginated>
  );
}
