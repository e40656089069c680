import type { Graph } from "../../api/types";
import { formatCount } from "../../lib/format";
import { Notice } from "../../ui/feedback";
import { createOptions, Select, TextField, type ControlProps } from "../../ui/fields";

/** The nodes whose attribute `column` equals `value`. */
export interface NodeClass {
  column: string;
  value: string;
}

export const getGraphName = ({ id, name }: Graph) => name || `Graph ${id}`;

const getFirstClass = (graph: Graph, column: string) => ({ column, value: graph.values?.[column]?.[0]?.value ?? "" });

export function getDefaultClass(graph: Graph): NodeClass {
  const columns = Object.keys(graph.values ?? {});
  return getFirstClass(graph, columns.includes("class") ? "class" : (columns[0] ?? graph.columns[0] ?? ""));
}

export function ClassPicker({
  graph,
  value: nodeClass,
  onChange,
}: Omit<ControlProps<NodeClass>, "label"> & { graph: Graph }) {
  if (graph.columns.length === 0)
    return (
      <Notice tone="warning">
        This graph's nodes have no attributes, so none can count as relevant. <a href="#/graphs">Upload it again</a>{" "}
        with a table of nodes that has an id column and a class column. Insights work without them.
      </Notice>
    );
  const valueCounts = graph.values?.[nodeClass.column];
  const valueControl = {
    label: "Relevant value",
    value: nodeClass.value,
    onChange: (value: string) => onChange({ ...nodeClass, value }),
  };
  return (
    <div class="field-grid">
      <Select
        label="Column"
        options={createOptions(graph.columns)}
        value={nodeClass.column}
        onChange={(column) => onChange(getFirstClass(graph, column))}
      />
      {valueCounts ? (
        <Select
          {...valueControl}
          options={valueCounts.map(({ value, count }) => ({ value, name: `${value} (${formatCount(count)})` }))}
        />
      ) : (
        <TextField {...valueControl} required />
      )}
    </div>
  );
}
