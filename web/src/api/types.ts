// Short names for the types that are generated from openapi.yaml.
import type { components } from "../../generated/schema";

export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];

export type Status = Schema<"Status">;
export type SessionNode = Schema<"Node">;
export type Label = NonNullable<Schema<"Label">>;
export type DecisionLabel = Schema<"DecisionLabel">;
export type Source = Schema<"Source">;
export type SourceSpec = Exclude<Schema<"SourceSpec">, string>;
export type Reference = Schema<"Record">;
export type Graph = Schema<"Graph">;

/** What is needed to name a node. Network nodes and decisions have `retracted`; full nodes have it in `attrs`. */
export type NodeSummary = Pick<SessionNode, "id"> &
  Partial<Pick<SessionNode, "title" | "attrs"> & Pick<Schema<"Decision">, "retracted">>;

/** What an analysis or a comparison runs on. */
export type JobSubject = { session: string } | { graph: string };
