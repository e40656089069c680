import type { ComponentChildren } from "preact";
import { Icon } from "./icon";

/** Scripts that are written without spaces have no word boundary to match. */
const UNSPACED_SCRIPT = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function buildKeywordPattern(keyword: string) {
  const phrase = keyword
    .split(/[\s-]+/)
    .map((word) => RegExp.escape(word))
    .join("[\\s-]+");
  return UNSPACED_SCRIPT.test(keyword) ? phrase : `(?<![\\p{L}\\p{N}])${phrase}\\p{L}*`;
}

/** Marks the words that start with one of `keywords`. */
export function HighlightedText({ text, keywords }: { text: string; keywords: string[] }) {
  const patterns = keywords
    .map((keyword) => keyword.replace(/\*$/, "").trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map(buildKeywordPattern);
  if (patterns.length === 0) return <>{text}</>;
  const segments = text.split(new RegExp(`(${patterns.join("|")})`, "iu"));
  return <>{segments.map((segment, index) => (index % 2 ? <mark key={index}>{segment}</mark> : segment))}</>;
}

export const isHttpUrl = (text: string) => /^https?:\/\/\S+$/i.test(text);

/** The only component that turns crawled text into a link. Any scheme other than http and https stays text. */
export function ExternalLink({ url, children = url }: { url: string; children?: ComponentChildren }) {
  if (!isHttpUrl(url)) return <>{children}</>;
  return (
    <a class="external-link" href={url} target="_blank" rel="noopener noreferrer">
      {children}
      <Icon name="external" />
    </a>
  );
}
