// States what files, seeds and searches will cost, before any request is sent.
import type { Source } from "../../api/types";
import { parseOptionalNumber } from "../../lib/form";
import { formatCount, formatQuantity } from "../../lib/format";
import { DefinitionList } from "../../ui/data-display";
import type { ReferenceFile } from "../seeds/references";
import { getHitCount, getQuerySource, type QueryValues } from "./query-fields";

interface PriceItem {
  name: string;
  requestCount: number;
  creditsPerRequest: number;
  /** Set for a cost that repeats an unknown number of times. */
  unit?: string;
}

function getFetchPrice(name: string, recordCount: number, { page_sizes, prices }: Source): PriceItem {
  const batchSize = page_sizes?.batch ?? 1;
  const creditsPerRequest = (batchSize > 1 ? prices?.batch : prices?.node) ?? 0;
  return { name, requestCount: Math.ceil(recordCount / batchSize), creditsPerRequest };
}

function getQueryPrice(name: string, query: QueryValues, source: Source): PriceItem {
  const resultCount = Math.min(
    getHitCount(query, source) ?? Infinity,
    parseOptionalNumber(query.maxResults) ?? Infinity,
  );
  const pageSize = source.page_sizes?.search;
  const item = { name, requestCount: 1, creditsPerRequest: source.prices?.search ?? 0 };
  if (!pageSize) return { ...item, unit: "page of results" };
  if (resultCount === Infinity) return { ...item, unit: `${formatCount(pageSize)} results` };
  return { ...item, requestCount: Math.max(1, Math.ceil(resultCount / pageSize)) };
}

interface Props {
  sources: Source[];
  files?: ReferenceFile[];
  queries?: QueryValues[];
  seedCount?: number;
  followsCitations?: boolean;
  generatesQueries?: boolean;
  creditLimit?: string;
}

function listPriceItems({
  sources,
  files = [],
  queries = [],
  seedCount = 0,
  followsCitations,
  generatesQueries,
}: Props) {
  const linkableCount = files.flatMap(({ records }) => records).filter(({ doi, pmid }) => doi ?? pmid).length;
  return sources.flatMap((source, sourceIndex) => {
    const { title, prices } = source;
    const items: (PriceItem | false | undefined)[] = [
      linkableCount > 0 &&
        getFetchPrice(`Looking up ${formatQuantity(linkableCount, "record")} in ${title}`, linkableCount, source),
      seedCount > 0 &&
        sourceIndex === 0 &&
        getFetchPrice(`Fetching ${formatQuantity(seedCount, "known paper")}`, seedCount, source),
      ...queries.map(
        (query, index) =>
          getQuerySource(query, sources) === source && getQueryPrice(`Search ${index + 1} in ${title}`, query, source),
      ),
      followsCitations && {
        name: `Citations in ${title}`,
        requestCount: 1,
        creditsPerRequest: prices?.list ?? 0,
        unit: "page of a relevant paper's citations",
      },
      generatesQueries &&
        source.can_search && {
          name: `Spoor's own searches in ${title}`,
          requestCount: 1,
          creditsPerRequest: prices?.search ?? 0,
          unit: "search",
        },
    ];
    return items.filter((item) => typeof item === "object");
  });
}

const getCredits = (item: PriceItem) => item.requestCount * item.creditsPerRequest;

function formatPrice(item: PriceItem) {
  const credits = formatQuantity(getCredits(item), "credit");
  if (getCredits(item) === 0) return "free";
  return item.unit ? `${credits} per ${item.unit}` : `about ${credits}`;
}

export function PriceList(props: Props) {
  if (props.sources.length === 0) return <p>Without an index, Spoor spends no credits.</p>;
  const items = listPriceItems(props);
  const fixedCosts = items
    .filter(({ unit }) => !unit)
    .map(getCredits)
    .filter(Boolean);
  const entries = items.map((item) => [item.name, formatPrice(item)] as const);
  const totalCredits = fixedCosts.reduce((sum, credits) => sum + credits, 0);
  const total = fixedCosts.length > 1 ? `about ${formatQuantity(totalCredits, "credit")}` : undefined;
  return (
    <>
      <DefinitionList
        variant="attributes"
        entries={{ ...Object.fromEntries(entries), "Known costs together": total }}
      />
      {props.creditLimit !== undefined && items.some((item) => item.creditsPerRequest > 0) && (
        <p class="hint">
          {props.creditLimit
            ? `Spoor never spends more than your limit of ${formatQuantity(Number(props.creditLimit), "credit")}.`
            : "You have set no limit on credits. When a source's daily allowance is spent, Spoor waits for the next."}
        </p>
      )}
    </>
  );
}
