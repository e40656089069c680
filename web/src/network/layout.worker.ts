// Lays out the network off the main thread. Nodes keep their positions as the network grows.
import { forceLink, forceManyBody, forceSimulation, forceX, forceY, type SimulationNodeDatum } from "d3-force";

export interface LayoutRequest {
  version: number;
  ids: string[];
  edges: number[][];
}

export interface LayoutReply {
  version: number;
  /** Interleaved x and y coordinates. */
  positions: Float32Array;
  isConverged: boolean;
}

interface Point extends SimulationNodeDatum {
  x: number;
  y: number;
}

const LINK_LENGTH = 24;
const FRAME_MS = 25;
const CONVERGED_ALPHA = 0.02;

let points = new Map<string, Point>();
let version = 0;
let timer: ReturnType<typeof setTimeout> | undefined;
const simulation = forceSimulation<Point>()
  .stop()
  .alphaDecay(0.03)
  .force("charge", forceManyBody().strength(-24).theta(1.3))
  .force("x", forceX().strength(0.035))
  .force("y", forceY().strength(0.06));

/** Positions each new node beside a neighbor. d3 arranges the nodes that remain at NaN on a spiral. */
function initializePositions(links: { source: Point; target: Point }[]) {
  for (const { source, target } of links) {
    const [anchor, newPoint] = Number.isNaN(source.x) ? [target, source] : [source, target];
    if (!Number.isNaN(newPoint.x)) continue;
    const angle = Math.random() * 2 * Math.PI;
    newPoint.x = anchor.x + LINK_LENGTH * Math.cos(angle);
    newPoint.y = anchor.y + LINK_LENGTH * Math.sin(angle);
  }
}

function postPositions() {
  const positions = new Float32Array(2 * points.size);
  simulation.nodes().forEach(({ x, y }, index) => positions.set([x, y], 2 * index));
  const reply: LayoutReply = { version, positions, isConverged: simulation.alpha() < CONVERGED_ALPHA };
  postMessage(reply, { transfer: [positions.buffer] });
  if (!reply.isConverged) timer = setTimeout(runTicks);
}

/** Runs as many ticks as fit in FRAME_MS, so a small network converges sooner. */
function runTicks() {
  const deadline = performance.now() + FRAME_MS;
  do simulation.tick();
  while (performance.now() < deadline && simulation.alpha() >= CONVERGED_ALPHA);
  postPositions();
}

onmessage = ({ data }: MessageEvent<LayoutRequest>) => {
  const addedCount = data.ids.filter((id) => !points.has(id)).length;
  points = new Map(data.ids.map((id) => [id, points.get(id) ?? { x: NaN, y: NaN }]));
  const nodes = [...points.values()];
  const links = data.edges.flatMap(([from = -1, to = -1]) => {
    const [source, target] = [nodes[from], nodes[to]];
    return source && target ? { source, target } : [];
  });
  initializePositions(links);
  version = data.version;
  // A larger share of new nodes lets the existing nodes move further.
  const minAlpha = addedCount ? Math.min(1, 0.1 + addedCount / nodes.length) : 0;
  simulation.force("link", null).nodes(nodes).force("link", forceLink(links).distance(LINK_LENGTH));
  simulation.alpha(Math.max(simulation.alpha(), minAlpha));
  clearTimeout(timer);
  postPositions();
};
