const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const decimalFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const listFormat = new Intl.ListFormat("en-GB");

export const formatCount = (value: number) => integerFormat.format(value);

/** Three significant digits, but no digit before the decimal point is rounded away. */
export const formatNumber = (value: number) => (Math.abs(value) >= 100 ? integerFormat : decimalFormat).format(value);

/** Only a share of exactly 0 or 1 reads as 0% or 100%: a recall of 0.996 must not look complete. */
export function formatPercent(share: number) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${Math.min(Math.round(share * 100), share < 1 ? 99 : Infinity)}%`;
}

export const formatInterval = (interval: number[], formatValue = formatPercent) =>
  interval.map((value) => formatValue(value)).join(" to ");

export const formatTime = (time: string) => timeFormat.format(new Date(time));

export const formatList = (items: string[]) => listFormat.format(items);

export const formatQuantity = (count: number, singular: string, plural = `${singular}s`) =>
  `${formatCount(count)} ${count === 1 ? singular : plural}`;

export const capitalizeText = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The API's messages are lower-case clauses without a full stop. */
export const formatSentence = (clause: string) => capitalizeText(clause) + (/[.?!]$/.test(clause) ? "" : ".");

/** Formats a JSON value of any type. */
export function formatValue(value: unknown): string {
  if (value == null) return "";
  if (Array.isArray(value)) return value.map(formatValue).join("; ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Joins the non-empty parts of a one-line description. */
export const joinDetails = (...parts: unknown[]) => parts.filter(Boolean).map(formatValue).join(" · ");

export const splitList = (text: string, separator: RegExp) =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
