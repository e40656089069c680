import { useContext, useState } from "preact/hooks";
import { useDebouncedText } from "../../lib/use-debounced";
import { useQuery } from "../../lib/use-query";
import { Button } from "../../ui/button";
import { QueryView } from "../../ui/feedback";
import { TextField, type TextProps } from "../../ui/fields";
import { NodeName } from "../nodes/node-name";
import { SessionContext, useSession } from "../session/context";

function SelectedNode({ value: id, onChange }: TextProps) {
  const { data } = useQuery("sessions/{session}/node", { ...useSession().params, id });
  return (
    <div class="row">
      <strong>
        <NodeName node={data ?? { id }} />
      </strong>
      <Button variant="subtle" onClick={() => onChange("")}>
        Choose another
      </Button>
    </div>
  );
}

function NodeSearch({ required, onChange }: TextProps) {
  const { params } = useSession();
  const [text, setText] = useState("");
  const q = useDebouncedText(text).trim();
  const query = useQuery("sessions/{session}/nodes", q ? { ...params, q, limit: 6 } : null);
  return (
    <div class="stack tight">
      <TextField
        label="Which one?"
        type="search"
        placeholder="Type words of its title, then choose it"
        required={required}
        value={text}
        onChange={setText}
      />
      {q && (
        <QueryView query={query}>
          {({ nodes }) => (
            <ul class="list compact">
              {nodes.map((node) => (
                <li key={node.id}>
                  <button type="button" class="link" onClick={() => onChange(node.id)}>
                    <NodeName node={node} />
                  </button>
                </li>
              ))}
              {nodes.length === 0 && <li class="hint">Nothing that was fetched has these words.</li>}
            </ul>
          )}
        </QueryView>
      )}
    </div>
  );
}

/** Selects a node by its title within a session, and by its id elsewhere. */
export function NodePicker(props: TextProps) {
  if (!useContext(SessionContext)) return <TextField {...props} placeholder="The id of a node" />;
  return props.value ? <SelectedNode {...props} /> : <NodeSearch {...props} />;
}
