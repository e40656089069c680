import type { NodeSummary, SessionNode } from "../../api/types";
import { formatValue, joinDetails } from "../../lib/format";
import { isHttpUrl } from "../../ui/text";

const MAX_AUTHORS = 3;
const ISO_DATE_LENGTH = 10;

export const LABEL_NAMES = { target: "Relevant", other: "Not relevant", maybe: "Maybe", skip: "Skipped" };

export const getNodeName = (node: NodeSummary) => node.title || node.id;

/** A paper's authors, venue and year, or a page's address, author, date and language. */
export function formatByline({ id, title, attrs }: NodeSummary) {
  const authors = [attrs?.authors ?? attrs?.author ?? []].flat();
  const names = formatValue(authors.slice(0, MAX_AUTHORS)) + (authors.length > MAX_AUTHORS ? " et al." : "");
  const date = attrs?.year ?? formatValue(attrs?.date).slice(0, ISO_DATE_LENGTH);
  const idUnlessShown = title && title !== id ? id : "";
  if (isHttpUrl(id)) return joinDetails(idUnlessShown, names, date, attrs?.language);
  return joinDetails(names, attrs?.venue, date) || idUnlessShown;
}

/** Returns the node's text without the title that it usually starts with. */
export function getBodyText({ title, text, attrs }: Pick<SessionNode, "title" | "text" | "attrs">) {
  const body = formatValue(attrs?.abstract) || (text ?? "");
  const startsWithTitle = title && body.startsWith(title) && /^[.:]?(\s|$)/.test(body.slice(title.length));
  return startsWithTitle ? body.slice(title.length).replace(/^[.:]?\s*/, "") : body;
}

export function getOriginalUrl({ id, attrs }: NodeSummary) {
  if (attrs?.doi) return `https://doi.org/${encodeURIComponent(formatValue(attrs.doi)).replaceAll("%2F", "/")}`;
  if (attrs?.pmid) return `https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(formatValue(attrs.pmid))}/`;
  return [formatValue(attrs?.url), id].find(isHttpUrl);
}
