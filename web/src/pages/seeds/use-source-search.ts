import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { useAction } from "../../lib/use-action";

/** Searches a source outside a session. `cancelSearch` is defined while a search runs. */
export function useSourceSearch() {
  const action = useAction();
  const [controller, setController] = useState<AbortController>();
  const startSearch = (body: Schema<"SearchRequest">, onResult: (result: Schema<"SearchResult">) => void) =>
    action.run(() => {
      const newController = new AbortController();
      setController(newController);
      return api.post("sources/search", {}, { body, signal: newController.signal }).then(onResult);
    });
  return { startSearch, cancelSearch: action.isPending ? () => controller?.abort() : undefined, error: action.error };
}
