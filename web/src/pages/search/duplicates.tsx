import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { useWriteAccess } from "../../lib/access";
import { formatCount, formatQuantity, formatValue } from "../../lib/format";
import { useDraft } from "../../lib/use-draft";
import { ActionButton, Button } from "../../ui/button";
import { EmptyState, Notice } from "../../ui/feedback";
import { RadioGroup } from "../../ui/fields";
import { Paginated } from "../../ui/paginated";
import { LabelTag, NodeName } from "../nodes/node-name";
import { getBodyText } from "../nodes/node-text";
import { FAST_REFRESH_MS, useSession } from "../session/context";

type Cluster = Schema<"DuplicateCluster">;

const MAX_ABSTRACT_LENGTH = 400;
const COMPARED_ATTRIBUTES = {
  authors: "Authors",
  year: "Year",
  venue: "Venue",
  volume: "Volume",
  issue: "Issue",
  pages: "Pages",
  doi: "DOI",
  pmid: "PMID",
};

function ComparisonRow({ name, values }: { name: string; values: string[] }) {
  const presentValues = new Set(values.filter(Boolean).map((value) => value.toLowerCase()));
  if (presentValues.size === 0) return null;
  return (
    <tr>
      <th scope="row">{name}</th>
      {values.map((value, index) => (
        <td key={index} dir="auto">
          {presentValues.size > 1 && value ? <mark>{value}</mark> : value || "–"}
        </td>
      ))}
    </tr>
  );
}

function ClusterCard({ cluster, onChanged }: { cluster: Cluster; onChanged: () => void }) {
  const { params, openNode } = useSession();
  const canWrite = useWriteAccess();
  const { records } = cluster;
  const mainId = (records.find(({ id }) => id === cluster.node) ?? records[0])?.id ?? cluster.node;
  const renderButton = (id: string, same: boolean, text: string) => (
    <ActionButton
      variant={same ? "primary" : undefined}
      task={() =>
        api.post("sessions/{session}/duplicates", params, { body: { records: [mainId, id], same } }).then(onChanged)
      }
    >
      {text}
    </ActionButton>
  );
  return (
    <li class="card">
      {cluster.conflict && (
        <Notice tone="warning" action={canWrite && <Button onClick={() => openNode(cluster.node)}>Decide</Button>}>
          These records have different decisions.
        </Notice>
      )}
      <div class="table side-by-side" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="row">Title</th>
              {records.map((record) => (
                <th key={record.id} scope="col">
                  <NodeName node={record} /> {record.label && <LabelTag label={record.label} />}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(COMPARED_ATTRIBUTES).map(([key, name]) => (
              <ComparisonRow key={key} name={name} values={records.map(({ attrs }) => formatValue(attrs?.[key]))} />
            ))}
            <ComparisonRow
              name="Abstract"
              values={records.map((record) => getBodyText(record).slice(0, MAX_ABSTRACT_LENGTH))}
            />
            <tr>
              <th scope="row">From</th>
              {records.map(({ id, origin }) => (
                <td key={id}>
                  <p>{origin ?? "–"}</p>
                  {canWrite && id !== mainId && (
                    <div class="row">
                      {cluster.state === "possible" && renderButton(id, true, "Same paper")}
                      {renderButton(id, false, cluster.state === "possible" ? "Different papers" : "Separate it")}
                    </div>
                  )}
                </td>
              ))}
            </tr>
          </tbody>
        </table>
      </div>
    </li>
  );
}

export function DuplicatesPage() {
  const { params, href, status, version } = useSession();
  const [state, setState] = useDraft<Cluster["state"]>(`${href}:duplicates`, "possible");
  const options = [
    { value: "possible", name: `To decide ${formatCount(status.possible_duplicates)}` },
    { value: "merged", name: `Merged ${formatCount(status.duplicates)}` },
  ] as const;
  return (
    <>
      <div class="row">
        <RadioGroup variant="segments" label="Duplicates" options={options} value={state} onChange={setState} />
        <p class="hint">Spoor merges only certain duplicates. Every merge can be undone. Differences are marked.</p>
      </div>
      {status.merge_conflicts > 0 && (
        <Notice tone="warning">
          {formatQuantity(status.merge_conflicts, "merged record has", "merged records have")} conflicting decisions.
          See under Merged.
        </Notice>
      )}
      <Paginated
        label="duplicates"
        route="sessions/{session}/duplicates"
        params={{ ...params, state, limit: 20 }}
        version={version}
        intervalMs={FAST_REFRESH_MS}
      >
        {({ clusters }, refetch) =>
          clusters.length === 0 ? (
            <EmptyState
              title={state === "possible" ? "No possible duplicate waits for a decision" : "No records were merged"}
            />
          ) : (
            <ol class="stack" aria-label="Groups of duplicates">
              {clusters.map((cluster) => (
                <ClusterCard key={cluster.records.map(({ id }) => id).join()} cluster={cluster} onChanged={refetch} />
              ))}
            </ol>
          )
        }
      </Paginated>
    </>
  );
}
