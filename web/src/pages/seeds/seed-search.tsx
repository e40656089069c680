import type { Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatQuantity } from "../../lib/format";
import { useDraftForm } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { ErrorNotice } from "../../ui/feedback";
import { TextField } from "../../ui/fields";
import { Byline, NodeName } from "../nodes/node-name";
import type { Seeds } from "./use-seeds";
import { useSourceSearch } from "./use-source-search";

export function SeedSearch({ seeds }: { seeds: Seeds }) {
  const { source, spec } = seeds;
  const form = useDraftForm(`${seeds.draftKey}:search:${source.name}`, {
    query: "",
    nodes: null as Schema<"Preview">[] | null,
  });
  const { query, nodes } = form.values;
  const { startSearch, cancelSearch, error } = useSourceSearch();
  const searchSource = () => {
    if (query.trim()) startSearch({ source: spec, query }, (result) => form.update({ nodes: result.nodes }));
  };
  const price = source.prices?.search;
  const addedIds = new Set(seeds.rows.map(({ result }) => result?.id));
  return (
    <>
      <div class="field-row">
        <TextField
          label={`Search ${source.title}`}
          type="search"
          hint={price ? `Each search costs ${formatQuantity(price, "credit")}.` : undefined}
          {...bindField(form, "query")}
          onEnter={searchSource}
        />
        <Button onClick={cancelSearch ?? searchSource}>{cancelSearch ? "Cancel the search" : "Search"}</Button>
      </div>
      <ErrorNotice error={error} />
      {nodes && (
        <ul class="list compact scrollable" aria-label="Search results">
          {nodes.map((node) => (
            <li key={node.id}>
              <div>
                <NodeName node={node} />
                <Byline node={node} />
              </div>
              <Button disabled={addedIds.has(node.id)} onClick={() => seeds.addSearchResult(node)}>
                {addedIds.has(node.id) ? "Added" : "Add"}
              </Button>
            </li>
          ))}
          {nodes.length === 0 && <li class="hint">Nothing was found.</li>}
        </ul>
      )}
    </>
  );
}
