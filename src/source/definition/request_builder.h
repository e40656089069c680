/* Builds the requests of a definition, with a session's options. No other module attaches a secret.
 *
 * A request's `endpoint` names its section. Its `context` is a JSON object that holds all that its response is parsed
 * with. Requests are stored, so none of these keys may be renamed:
 *   id, ids, page, seen, next, count, query, limit, by_title, text, ...   the variables of the expressions
 *   targets           the nodes that the request is about, if `ids` were only derived from them; empty in a search
 *   is_preview        it reads previews of neighbors
 *   title, year       what a search for one node has to match
 *   max_results       of a search
 *   max_pages         of a list, if the session limits them
 *   counts            each node's number of links in the list, or null
 *   page_digests      of earlier pages, to detect a repeated one
 *   is_repeat         the same request has been answered before, with a doubtful page
 *   partial_items     the items of earlier pages, where records span pages
 *   attrs, payload    with `text`, the record that a [more] request extends
 *   deferred_previews in a request without a URL, the neighbors whose previews are due */
#pragma once

#include "source/definition/definition.h"
#include "source/source.h"

struct request_builder;

/* `source` and `definition` outlive the builder. `contact` may be nullptr. */
[[nodiscard]] struct request_builder *request_builder_new(const struct source *source,
                                                          const struct definition *definition, bool is_trusted,
                                                          const char *contact, GError **error);
void request_builder_free(struct request_builder *builder);

const struct definition *request_builder_get_definition(const struct request_builder *builder);
/* The values of the session's options, with :contact and :base. */
const json_t *request_builder_get_options(const struct request_builder *builder);
/* Whether the first service is at its own URL, or at an overriding one that belongs to it. */
bool request_builder_has_own_url(const struct request_builder *builder);
/* A sentence that says why the service's usual secret is not sent, or nullptr. */
const char *request_builder_explain_withheld_secret(const struct request_builder *builder, unsigned service_index);

/* The context of a first page about `ids`, with the keys of `extra` added. Either may be nullptr. */
json_t *request_context_new(const json_t *ids, const json_t *extra);
/* The request keeps a reference to `context`. If that has `next`, the request is for that page. */
[[nodiscard]] struct request *request_builder_build(const struct request_builder *builder,
                                                    const struct operation *operation, json_t *context, GError **error);
/* A copy of `count` members of `ids`, from index `start`. */
json_t *slice_ids(const json_t *ids, size_t start, size_t count);
/* How many of `ids`, from index `start`, fit in one batch and one URL: at least 1. */
size_t request_builder_fit_batch(const struct request_builder *builder, const struct operation *operation,
                                 const json_t *ids, size_t start);
/* Evaluates the operation's `when`. It also returns false on an error. `attrs` may be nullptr. */
[[nodiscard]] bool request_builder_accepts_id(const struct request_builder *builder, const struct operation *operation,
                                              const char *id, const json_t *attrs, GError **error);
