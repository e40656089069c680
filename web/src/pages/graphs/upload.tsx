import { useEffect, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Params } from "../../api/routes";
import type { Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatQuantity, formatSentence } from "../../lib/format";
import { navigateTo } from "../../lib/route";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { Table } from "../../ui/data-display";
import { ErrorNotice, Notice, Spinner } from "../../ui/feedback";
import { Checkbox, createOptions, Form, Select, TextField } from "../../ui/fields";
import { FileInput } from "../../ui/file-input";
import { Card } from "../../ui/layout";

type GraphOptions = Params<"post", "graphs/preview">;
type Preview = Schema<"GraphPreview">;

interface Upload {
  name: string;
  edgeFile?: File;
  nodeFile?: File;
  options: GraphOptions;
}

const EMPTY_UPLOAD: Upload = { name: "", options: {} };
const FORMAT_OPTIONS = [
  { value: "", name: "Detect it" },
  { value: "edge-list", name: "Edge list" },
  { value: "adjacency-list", name: "Adjacency list" },
  { value: "matrix", name: "Adjacency matrix" },
  { value: "graphml", name: "GraphML" },
  { value: "gexf", name: "GEXF" },
  { value: "gml", name: "GML" },
  { value: "pajek", name: "Pajek" },
] as const;

function buildFormData(edgeFile: File, nodeFile?: File) {
  const data = new FormData();
  if (nodeFile) data.append("nodes", nodeFile);
  data.append("edges", edgeFile);
  return data;
}

/** The last preview stays while the next one loads, so that the controls keep their focus. */
function usePreview({ edgeFile, nodeFile, options }: Upload) {
  const [state, setState] = useState<{ preview?: Preview; error?: Error; isPending: boolean }>({ isPending: false });
  useEffect(() => setState({ isPending: false }), [edgeFile]);
  useEffect(() => {
    if (!edgeFile) return;
    const controller = new AbortController();
    setState(({ preview }) => ({ preview, isPending: true }));
    api.post("graphs/preview", options, { body: buildFormData(edgeFile, nodeFile), signal: controller.signal }).then(
      (preview) => setState({ preview, isPending: false }),
      (error: unknown) => {
        if (!controller.signal.aborted)
          setState(({ preview }) => ({ preview, error: error as Error, isPending: false }));
      },
    );
    return () => controller.abort();
  }, [edgeFile, nodeFile, options]);
  return state;
}

/** The options that the preview shows as being in use. Sending them confirms an ambiguous table. */
const getPreviewedOptions = ({ edge_table: edges, node_table: nodes }: Preview): GraphOptions => ({
  header: edges ? (edges.has_header ? "yes" : "no") : undefined,
  source_column: edges?.source_column ?? undefined,
  target_column: edges?.target_column ?? undefined,
  id_column: nodes?.id_column ?? undefined,
});

/** The daemon's message continues with API parameters and flags, which the controls replace here. */
const describeAmbiguity = (message: string) => formatSentence(message.split(/\. Set |; /)[0] ?? message);

function TablePreview({ table: { columns, rows } }: { table: Schema<"TablePreview"> }) {
  const renderCell = (text: string) => <div class="truncated">{text}</div>;
  return <Table headings={columns} rows={rows.map((row) => row.map(renderCell))} />;
}

interface PreviewProps {
  preview: Preview;
  options: GraphOptions;
  onChange: (options: GraphOptions) => void;
}

function ColumnChoices({ preview, options, onChange }: PreviewProps) {
  const { edge_table: edges, node_table: nodes } = preview;
  const previewedOptions = getPreviewedOptions(preview);
  const renderSelect = (
    label: string,
    key: `${string}_column` & keyof GraphOptions,
    columns: string[],
    emptyName?: string,
  ) => (
    <Select
      label={label}
      options={[...(emptyName ? [{ value: "", name: emptyName }] : []), ...createOptions(columns)]}
      value={options[key] ?? previewedOptions[key] ?? ""}
      onChange={(column) => onChange({ ...options, [key]: column })}
    />
  );
  // The columns have other names without a header, so earlier choices are dropped.
  const setHeader = (hasHeader: boolean) =>
    onChange({ ...options, header: hasHeader ? "yes" : "no", source_column: undefined, target_column: undefined });
  return (
    <>
      {edges && (
        <>
          <TablePreview table={edges} />
          <Checkbox label="The first row names the columns" value={edges.has_header} onChange={setHeader} />
          <div class="field-grid">
            {edges.source_column !== null && renderSelect("Source column", "source_column", edges.columns)}
            {edges.target_column !== null && renderSelect("Target column", "target_column", edges.columns)}
          </div>
        </>
      )}
      {nodes && <TablePreview table={nodes} />}
      <div class="field-grid">
        {nodes && renderSelect("Id column", "id_column", nodes.columns)}
        {preview.columns.length > 0 && renderSelect("Title column", "title_column", preview.columns, "The default")}
        {preview.columns.length > 0 && renderSelect("Class column", "class_column", preview.columns, "The default")}
      </div>
      {preview.columns.length === 0 && (
        <p class="hint">
          The nodes have no attributes. To compare strategies, add a table of nodes with a class column.
        </p>
      )}
    </>
  );
}

export function GraphUpload() {
  const [upload, setUpload, resetUpload] = useDraft("graph-upload", EMPTY_UPLOAD, { isPersistent: false });
  const form = {
    values: upload,
    update: (changes: Partial<Upload>) => setUpload((previous) => ({ ...previous, ...changes })),
  };
  const { name, edgeFile, nodeFile, options } = upload;
  const { preview, error, isPending } = usePreview(upload);
  const action = useAction();
  const uploadGraph = async () => {
    if (!edgeFile) return;
    const params = { ...options, name: name.trim() || edgeFile.name };
    const { id } = await api.post("graphs", params, { body: buildFormData(edgeFile, nodeFile) });
    navigateTo(`#/graphs/${id}`);
    resetUpload();
  };
  const confirmColumns = preview && (
    <Button onClick={() => form.update({ options: { ...options, ...getPreviewedOptions(preview) } })}>
      Use these columns
    </Button>
  );
  return (
    <Card
      title="Upload a graph"
      hint="CSV, Excel, GraphML, GEXF, GML, Pajek, an adjacency list or a matrix, plain or gzipped."
    >
      <Form action={action} onSubmit={uploadGraph}>
        <div class="field-grid">
          <FileInput
            label="Graph or edges"
            hint={edgeFile?.name ?? "A graph file, or a table of sources and targets"}
            hasFile={!!edgeFile}
            onFiles={([file]) => form.update({ edgeFile: file, options: {} })}
          />
          <FileInput
            label="Nodes"
            hint={nodeFile?.name ?? "Optional: a table with id, text, and columns such as class"}
            hasFile={!!nodeFile}
            onFiles={([file]) => form.update({ nodeFile: file })}
          />
        </div>
        {edgeFile && (
          <section class="form-section" aria-label="Preview">
            <div class="heading">
              <h3>
                {preview && !error
                  ? `Preview: ${formatQuantity(preview.nodes, "node")}, ${formatQuantity(preview.edges, "edge")}`
                  : "Preview"}
              </h3>
              <Button variant="subtle" onClick={resetUpload}>
                Remove the files
              </Button>
            </div>
            <ErrorNotice error={error} />
            {preview?.ambiguity && !error && (
              <Notice tone="warning" action={confirmColumns}>
                {describeAmbiguity(preview.ambiguity)} Check the format and the columns below.
              </Notice>
            )}
            <div class="field-grid">
              <Select
                label="Format"
                hint={preview && !options.format && `Read as ${preview.format}.`}
                options={FORMAT_OPTIONS}
                value={options.format ?? ""}
                onChange={(format) => form.update({ options: format ? { format } : {} })}
              />
            </div>
            {preview && (
              <ColumnChoices
                preview={preview}
                options={options}
                onChange={(changed) => form.update({ options: changed })}
              />
            )}
          </section>
        )}
        {(isPending || action.isPending) && <Spinner>Reading the graph…</Spinner>}
        <ErrorNotice error={action.error} />
        <div class="field-row">
          <TextField label="Name" placeholder={edgeFile?.name} {...bindField(form, "name")} />
          <Button variant="primary" disabled={!preview || !!preview.ambiguity || !!error || isPending}>
            Upload
          </Button>
        </div>
      </Form>
    </Card>
  );
}
