import type { Schema } from "../../api/types";
import { useCatalog } from "../catalog";

/** Returns a function that names where records came from, as a phrase in lower case. */
export function useOriginFormatter() {
  const { getSourceTitle } = useCatalog();
  return ({ kind, name }: Schema<"Origin">) => {
    if (kind === "file") return name ? `the file ${name}` : "a file without a name";
    if (kind === "query") return `the search “${name ?? ""}”`;
    if (kind === "generated_query") return `Spoor's search “${name ?? ""}”`;
    if (kind === "seeds") return "the known papers";
    return name ? `citations in ${getSourceTitle(name)}` : "citations";
  };
}
