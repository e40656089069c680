import type { Params } from "../../api/routes";
import { useWriteAccess } from "../../lib/access";
import { bindField } from "../../lib/form";
import { formatCount } from "../../lib/format";
import { useDraftForm } from "../../lib/use-draft";
import { DownloadButton } from "../../ui/download";
import { Checkbox, RadioGroup, type Option } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { useSession, type Session } from "./context";

const ROUTE = "sessions/{session}/export";
type Format = NonNullable<Params<"get", typeof ROUTE>["format"]>;

const SELECTIONS = {
  relevant: { label: "target" },
  fetched: { nodes: "fetched" },
  frontier: { nodes: "frontier" },
  all: { nodes: "all" },
} as const;

/** The formats that suit the session. The first is the default. */
function listFormats({ workflow, sourceSpecs: [source] }: Session) {
  const isWebsite = source?.type === "website";
  const formats: (Option<Format> | false)[] = [
    workflow === "review" && { value: "ris", name: "RIS", hint: "Zotero, EndNote, Rayyan, ASReview" },
    { value: "csv", name: "CSV", hint: "Spreadsheets" },
    workflow === "review" && { value: "bibtex", name: "BibTeX", hint: "LaTeX" },
    isWebsite && { value: "markdown", name: "Markdown", hint: "A zip with one file for each page" },
    { value: "jsonl", name: "JSON Lines", hint: "Scripts" },
    { value: "graphml", name: "GraphML", hint: "Gephi, Cytoscape, networkx" },
    { value: "graph", name: "Graph directory", hint: "A zip that Spoor reads back" },
    isWebsite &&
      "keep_replies" in source &&
      source.keep_replies === true && { value: "warc", name: "WARC", hint: "The pages as they were received" },
  ];
  return formats.filter((format) => format !== false);
}

export function ExportPage() {
  const session = useSession();
  const { params, href, status } = session;
  const formats = listFormats(session);
  const form = useDraftForm<{ selection: keyof typeof SELECTIONS; format: Format; isLatestRunOnly: boolean }>(
    `${href}:export`,
    {
      selection: "relevant",
      isLatestRunOnly: false,
      format: formats[0]?.value ?? "csv",
    },
  );
  const selections = [
    { value: "relevant", name: "The relevant ones", hint: formatCount(status.targets) },
    { value: "fetched", name: "All that were fetched", hint: formatCount(status.fetched) },
    { value: "frontier", name: "Not yet fetched", hint: `${formatCount(status.frontier)}, best first` },
    { value: "all", name: "Both", hint: formatCount(status.fetched + status.frontier) },
  ] as const;
  return (
    <div class="with-aside">
      <Card title="Export the results" hint="Each comes with its label, its step, and the seed that led to it.">
        <h3>What</h3>
        <RadioGroup variant="cards" label="What to export" options={selections} {...bindField(form, "selection")} />
        {status.run_summary && (
          <Checkbox label="Of those, only what the latest run found" {...bindField(form, "isLatestRunOnly")} />
        )}
        <h3>Format</h3>
        <RadioGroup variant="cards" label="Format" options={formats} {...bindField(form, "format")} />
        <div class="row">
          <DownloadButton
            variant="primary"
            route={ROUTE}
            params={{
              ...params,
              format: form.values.format,
              since_run: form.values.isLatestRunOnly ? status.run : undefined,
              ...SELECTIONS[form.values.selection],
            }}
          >
            Download
          </DownloadButton>
        </div>
      </Card>
      <div class="stack">
        <Card
          title="For your methods section"
          hint="One page: sources, dates, seeds, depth, duplicates, what was read and unread, gaps, and why it stopped."
        >
          <div class="row">
            <DownloadButton route={ROUTE} params={{ ...params, format: "report" }}>
              Report
            </DownloadButton>
          </div>
        </Card>
        {useWriteAccess() && (
          <Card title="Continue from here" hint="Start a website crawl from the web addresses in the relevant results.">
            <a href={`#/new/corpus?links=${status.id}`}>Crawl their links</a>
          </Card>
        )}
      </div>
    </div>
  );
}
