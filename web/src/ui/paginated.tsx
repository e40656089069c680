import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { buildPath } from "../api/client";
import type { Params, Reply, Route } from "../api/routes";
import { useQuery, type QueryOptions } from "../lib/use-query";
import { Button } from "./button";
import { QueryView } from "./feedback";

type Cursor = string | number;

interface Props<R> extends QueryOptions<Reply<"get", R>> {
  /** The accessible name of the page controls. */
  label: string;
  route: R;
  params: Params<"get", R>;
  /** The query parameter that takes a reply's `next`. */
  cursorParam?: "after" | "before";
  children: (page: Reply<"get", R>, refetch: () => void) => ComponentChildren;
}

function Pages<R extends Route<"get">>({
  label,
  route,
  params,
  cursorParam = "after",
  children,
  ...options
}: Props<R>) {
  const [cursors, setCursors] = useState<Cursor[]>([]);
  const container = useRef<HTMLDivElement>(null);
  const query = useQuery(route, { ...params, [cursorParam]: cursors.at(-1) }, options);
  const nextCursor = (query.data as { next: Cursor | null } | undefined)?.next;
  const showPage = (newCursors: Cursor[]) => {
    setCursors(newCursors);
    container.current?.scrollIntoView();
  };
  return (
    <div class="stack" ref={container}>
      <QueryView query={query}>{(page) => children(page, query.refetch)}</QueryView>
      {(cursors.length > 0 || nextCursor != null) && (
        <nav class="row centered" aria-label={`Pages of ${label}`}>
          <Button isRepeatable disabled={cursors.length === 0} onClick={() => showPage(cursors.slice(0, -1))}>
            Previous
          </Button>
          <span class="muted">Page {cursors.length + 1}</span>
          <Button isRepeatable disabled={nextCursor == null} onClick={() => showPage([...cursors, nextCursor ?? ""])}>
            Next
          </Button>
        </nav>
      )}
    </div>
  );
}

/** A list that the API returns one page at a time. A change of `params` returns to the first page. */
export function Paginated<R extends Route<"get">>(props: Props<R>) {
  return <Pages key={buildPath(props.route, props.params)} {...props} />;
}
