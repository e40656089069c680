import type { Label, SessionNode } from "../../api/types";
import { bindField } from "../../lib/form";
import { capitalizeText, formatCount } from "../../lib/format";
import { useDebouncedText } from "../../lib/use-debounced";
import { useDraftForm } from "../../lib/use-draft";
import { EmptyState } from "../../ui/feedback";
import { Checkbox, RadioGroup } from "../../ui/fields";
import { Paginated } from "../../ui/paginated";
import { HighlightedText } from "../../ui/text";
import { Byline, LabelTag, NodeLink } from "../nodes/node-name";
import { getBodyText } from "../nodes/node-text";
import { useSession } from "./context";

/** The list shows two lines of each text. */
const MAX_EXCERPT_LENGTH = 600;

/** Splits a search into its words and "quoted phrases". */
const parseSearchTerms = (text: string) =>
  (text.match(/"[^"]*"|[^\s"]+/g) ?? []).map((term) => term.replaceAll('"', ""));

function ResultRow({ node, keywords }: { node: SessionNode; keywords: string[] }) {
  return (
    <li>
      <div>
        <NodeLink node={node} keywords={keywords} />
        <Byline node={node} />
        <p class={node.excerpt ? "excerpt" : "excerpt clamped"} dir="auto">
          <HighlightedText text={node.excerpt ?? getBodyText(node).slice(0, MAX_EXCERPT_LENGTH)} keywords={keywords} />
        </p>
      </div>
      {node.change && <span class="tag">{capitalizeText(node.change)}</span>}
      <LabelTag label={node.label} />
    </li>
  );
}

export function ResultsPage() {
  const { params, href, status, version, keywords } = useSession();
  const hasMatchScores = status.judge === "regex" || status.judge === "webhook";
  const form = useDraftForm<{
    text: string;
    label: Label | "none" | "all";
    sortsByMatch: boolean;
    isLatestRunOnly: boolean;
  }>(`${href}:results`, {
    text: "",
    label: "target",
    sortsByMatch: hasMatchScores,
    isLatestRunOnly: false,
  });
  const { label, sortsByMatch, isLatestRunOnly, text } = form.values;
  const q = useDebouncedText(text).trim();
  const filters = [
    { value: "target", name: `Relevant ${formatCount(status.targets)}` },
    { value: "other", name: `Not relevant ${formatCount(status.others)}` },
    { value: "none", name: "No label" },
    { value: "all", name: "All" },
  ] as const;
  return (
    <section class="card" aria-label="Results">
      <div class="row">
        <input
          class="grow"
          type="search"
          aria-label="Search the results"
          placeholder='Words or a "quoted phrase"'
          value={text}
          onInput={(event) => form.update({ text: event.currentTarget.value })}
        />
        <RadioGroup variant="segments" label="Label" options={filters} {...bindField(form, "label")} />
        {status.run_summary && (
          <Checkbox label="Only what the latest run found" {...bindField(form, "isLatestRunOnly")} />
        )}
        {hasMatchScores && <Checkbox label="Best match first" {...bindField(form, "sortsByMatch")} />}
      </div>
      <Paginated
        label="results"
        route="sessions/{session}/nodes"
        params={{
          ...params,
          limit: 50,
          since_run: isLatestRunOnly ? status.run : undefined,
          q,
          label: label === "all" ? undefined : label,
          sort: sortsByMatch ? "match" : undefined,
        }}
        version={version}
      >
        {({ nodes }) =>
          nodes.length === 0 ? (
            <EmptyState title={q ? `Nothing here matches “${q}”` : "Nothing here yet"}>
              {label !== "all" && "There may be more under All."}
            </EmptyState>
          ) : (
            <ol class="list">
              {nodes.map((node) => (
                <ResultRow key={node.id} node={node} keywords={q ? parseSearchTerms(q) : keywords} />
              ))}
            </ol>
          )
        }
      </Paginated>
    </section>
  );
}
