import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { formatCount } from "../../lib/format";
import { useQuery } from "../../lib/use-query";
import { ActionButton } from "../../ui/button";
import { QueryView } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { getSessionName } from "../session/summary";
import { createEntry } from "./seed-rows";
import type { Seeds } from "./use-seeds";

/** Adds the URLs in another session's targets as seeds. */
export function SessionLinks({ seeds, initialSession }: { seeds: Seeds; initialSession?: string | null }) {
  const [selectedId, setSelectedId] = useState(initialSession);
  const addLinks = async (session: string) => {
    const { urls } = await api.get("sessions/{session}/links", { session });
    if (urls.length === 0) throw new Error("the relevant results of that session contain no web address");
    seeds.addEntries(urls.map((id) => createEntry({ id })));
  };
  return (
    <QueryView query={useQuery("sessions", {})}>
      {({ sessions }) => {
        const options = sessions
          .filter(({ targets }) => targets > 0)
          .map((status) => ({
            value: status.id,
            name: `${getSessionName(status)} (${formatCount(status.targets)} relevant)`,
          }));
        const session = (options.find(({ value }) => value === selectedId) ?? options[0])?.value;
        if (session === undefined) return <p class="hint">No other session has found anything yet.</p>;
        return (
          <div class="field-row">
            <Select label="Session" options={options} value={session} onChange={setSelectedId} />
            <ActionButton task={() => addLinks(session)}>Add its links</ActionButton>
          </div>
        );
      }}
    </QueryView>
  );
}
