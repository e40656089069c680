import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema, Source, SourceSpec, Status } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatQuantity, formatSentence, joinDetails } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { ActionButton, Button } from "../../ui/button";
import { requestConfirmation } from "../../ui/dialog";
import { EmptyState, ErrorNotice } from "../../ui/feedback";
import { Checkbox, Form } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { Paginated } from "../../ui/paginated";
import { useCatalog } from "../catalog";
import { NodeLink } from "../nodes/node-name";
import { labelReferences } from "../seeds/references";
import { SeedPicker } from "../seeds/seed-picker";
import { useSeeds } from "../seeds/use-seeds";
import { needsReviewer } from "../workflows";
import { FAST_REFRESH_MS, useSession } from "./context";
import { StateNotice } from "./state-notice";

type Seed = Schema<"Seed">;

const STATE_TAGS: Record<Seed["state"], { name: string; tone: string }> = {
  pending: { name: "Not yet fetched", tone: "" },
  fetched: { name: "Fetched", tone: "success" },
  missing: { name: "Not found", tone: "error" },
  failed: { name: "Failed", tone: "error" },
  skipped: { name: "Left out", tone: "error" },
};

function getPendingReason({ state, stop_reason }: Status) {
  if (stop_reason === "budget") return "the budget is spent";
  return state === "running" || state === "waiting" ? null : "the session is not running";
}

function SeedRow({ seed, onRemoved }: { seed: Seed; onRemoved: () => void }) {
  const { params, status } = useSession();
  const id = seed.id ?? seed.input ?? "";
  const name = seed.input ?? seed.title ?? id;
  const reason = seed.reason ?? (seed.state === "pending" ? getPendingReason(status) : null);
  const removeSeed = async () => {
    const isConfirmed =
      seed.state !== "fetched" ||
      (await requestConfirmation({
        title: "Remove this seed?",
        message: <p>It has been fetched, so it stays in the results with its label. It no longer counts as a seed.</p>,
        confirmLabel: "Remove it",
        cancelLabel: "Keep it",
      }));
    if (isConfirmed) await api.delete("sessions/{session}/seeds", { ...params, id }).then(onRemoved);
  };
  return (
    <li>
      <div>
        {seed.state === "fetched" ? <NodeLink node={{ ...seed, id }} /> : name}
        <p class="hint">
          {joinDetails(seed.state === "fetched" && seed.title && name, reason && formatSentence(reason))}
        </p>
      </div>
      <span class={`tag ${STATE_TAGS[seed.state].tone}`}>{STATE_TAGS[seed.state].name}</span>
      {useWriteAccess() && <ActionButton variant="subtle" icon="cross" label={`Remove ${name}`} task={removeSeed} />}
    </li>
  );
}

function AddSeedsForm({ source, spec, onAdded }: { source: Source; spec: SourceSpec; onAdded: () => void }) {
  const { params, href, status } = useSession();
  const seeds = useSeeds(`${href}:seeds`, source, spec);
  const [areRelevant, setRelevant] = useDraft(`${href}:seeds-relevant`, needsReviewer(status.judge));
  const [sentCount, setSentCount] = useState(0);
  const action = useAction();
  const addSeeds = async () => {
    setSentCount(0);
    const references = await seeds.collectReferences({ isRequired: true });
    await api.post("sessions/{session}/seeds", params, { body: { seeds: labelReferences(references, areRelevant) } });
    seeds.clearSeeds();
    setSentCount(references.length);
    onAdded();
  };
  return (
    <Form action={action} onSubmit={addSeeds}>
      <SeedPicker seeds={seeds} />
      <Checkbox label="I know that these are relevant" value={areRelevant} onChange={setRelevant} />
      <ErrorNotice error={action.error} />
      <div class="row">
        <Button variant="primary">Add to the session</Button>
        <span role="status">
          {sentCount > 0 && `Sent ${formatQuantity(sentCount, "seed")}. The list shows what became of each.`}
        </span>
      </div>
    </Form>
  );
}

export function SeedsPage() {
  const { params, version, sourceSpecs } = useSession();
  const [spec] = sourceSpecs;
  const source = useCatalog().findSource(spec?.type);
  const [additionCount, setAdditionCount] = useState(0);
  return (
    <>
      <StateNotice />
      <div class="columns top-aligned">
        {useWriteAccess() && source && spec && (
          <Card title="Add seeds">
            <AddSeedsForm source={source} spec={spec} onAdded={() => setAdditionCount((count) => count + 1)} />
          </Card>
        )}
        <Card title="Seeds of this session">
          <Paginated
            label="seeds"
            route="sessions/{session}/seeds"
            params={{ ...params, limit: 200 }}
            version={`${additionCount} ${version}`}
            intervalMs={FAST_REFRESH_MS}
          >
            {({ seeds }, refetch) =>
              seeds.length === 0 ? (
                <EmptyState title="This session has no seeds" />
              ) : (
                <ol class="list compact">
                  {seeds.map((seed, index) => (
                    <SeedRow key={`${index} ${seed.input}`} seed={seed} onRemoved={refetch} />
                  ))}
                </ol>
              )
            }
          </Paginated>
        </Card>
      </div>
    </>
  );
}
