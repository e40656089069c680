import { useEffect } from "preact/hooks";
import { useRenderOnEvent } from "./store";

/** Parses the URL fragment: `#/sessions/1/results?q=x` has three segments and a query. */
export function useRoute() {
  useRenderOnEvent(window, "hashchange");
  const [path = "", query = ""] = location.hash.slice(1).split("?");
  // Segments become part of API paths, so a crafted link must not introduce `..` or escapes.
  const segments = path.split("/").filter((segment) => /^[\w-]+$/.test(segment));
  return { segments, query: new URLSearchParams(query) };
}

export function navigateTo(fragment: string) {
  location.hash = fragment;
}

export function useDocumentTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Spoor`;
  }, [title]);
}
