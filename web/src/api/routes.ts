// The parameters, body and reply of each route, derived from the types that are generated from openapi.yaml.
import type { paths } from "../../generated/schema";

type Routes = { [Path in keyof paths as Path extends `/api/v1/${infer Relative}` ? Relative : never]: paths[Path] };
type Operation<M extends Method, R> = Routes[R & keyof Routes] extends Record<M, infer Found> ? Found : never;
type JsonContent<Message> = Message extends { content: { "application/json": infer Json } } ? Json : never;
type ParamGroup<Group> = [NonNullable<Group>] extends [never] ? unknown : NonNullable<Group>;

export type Method = "get" | "post" | "patch" | "delete";

/** The routes under /api/v1 that accept the method M. */
export type Route<M extends Method> = {
  [R in keyof Routes]: Routes[R] extends Record<M, object> ? R : never;
}[keyof Routes];

/** The path parameters and query parameters, in one object. */
export type Params<M extends Method, R> =
  Operation<M, R> extends { parameters: { path?: infer Path; query?: infer Query } }
    ? object & ParamGroup<Path> & ParamGroup<Query>
    : never;

export type Body<M extends Method, R> =
  Operation<M, R> extends { requestBody?: infer Message } ? JsonContent<Message> : never;

export type Reply<M extends Method, R> =
  Operation<M, R> extends { responses: infer Responses }
    ? JsonContent<Responses[keyof Responses & (200 | 201)]>
    : unknown;
