// Describes a comparison by its stored request, so that a result is never shown without its own settings.
import type { Schema } from "../../api/types";
import { formatQuantity, joinDetails } from "../../lib/format";

type Request = Schema<"ComparisonRequest">;

export const listStrategyNames = ({ strategies }: Request) =>
  strategies?.map((strategy) => (typeof strategy === "string" ? strategy : strategy.type));

export const describeClass = (request: Request) =>
  request.class == null ? "the session's relevant nodes" : `${request.column ?? "class"} = ${request.class}`;

export const describeSettings = (request: Request) =>
  joinDetails(
    request.runs && formatQuantity(request.runs, "run"),
    request.nodes ? formatQuantity(request.nodes, "fetch", "fetches") : "half the graph",
    request.blind && "blind",
    listStrategyNames(request)?.join(", "),
  );
