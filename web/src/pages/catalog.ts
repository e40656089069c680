// The daemon's sources, which are loaded once for all pages.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Schema } from "../api/types";

type Catalog = Schema<"SourceList"> & { refetch: () => void };

export const CatalogContext = createContext<Catalog>({ sources: [], contact_set: false, refetch: () => undefined });

export function useCatalog() {
  const catalog = useContext(CatalogContext);
  const findSource = (name?: string | null) => catalog.sources.find((source) => source.name === name);
  return { ...catalog, findSource, getSourceTitle: (name?: string | null) => findSource(name)?.title ?? name ?? "" };
}
