import type { NodeSummary } from "../api/types";

/** Styles differ in size and fill as well as in `color`, which is the name of a theme color. */
export interface NodeStyle {
  color: string;
  radius: number;
  isHollow?: boolean;
}

export interface Drawing {
  nodes: NodeSummary[];
  /** One per node. Nodes that look alike share one object. */
  styles: NodeStyle[];
  /** Pairs of indices into `nodes`. */
  edges: number[][];
}

/** Converts a drawing to typed arrays, which are cheap to send to a worker. Larger nodes are in later layers. */
export function packDrawing({ nodes, styles, edges }: Drawing) {
  const layers = [...Map.groupBy(styles.entries(), ([, style]) => style)]
    .map(([style, members]) => ({ ...style, nodeIndices: Uint32Array.from(members, ([index]) => index) }))
    .sort((a, b) => a.radius - b.radius);
  return { nodes, layers, edgeEndpoints: Uint32Array.from(edges.flat()) };
}
