/* Opens definitions and passes responses to them, without sockets. */
#pragma once

#include "source/source.h"
#include "support.h"

/* `spec` is JSON with ' for ". With `text`, that is the definition of any name; else the shipped ones are used. */
struct source *open_definition(const char *spec, const char *text, bool is_trusted, GError **error);

/* A source, the next request to answer, and the result of the last plan or response. */
struct source_fixture {
    struct source *source;
    struct request *request;
    struct parse_result *result;
};

struct source_fixture fixture_open(const char *spec, const char *text);
void fixture_close(struct source_fixture *fixture);

/* Each of these moves the first new request, if any, to `fixture->request`. */
void plan_fetch(struct source_fixture *fixture, const char *const *ids);
/* `payload` is JSON with ' for ", or nullptr. */
void plan_expansion(struct source_fixture *fixture, const char *const *ids, const char *payload);
void plan_search(struct source_fixture *fixture, const char *query);
/* `headers` are lines that end in \n. */
void parse_response(struct source_fixture *fixture, int status, const char *headers, const char *body);
/* With status 200 and JSON that has ' for ". */
void parse_json_response(struct source_fixture *fixture, const char *json);
/* With a recorded response from apis/replies in the data directory. */
void parse_recorded_response(struct source_fixture *fixture, int status, const char *headers, const char *file);

const struct record *get_record(const struct source_fixture *fixture, const char *id);
/* Checks an attribute against JSON with ' for ". */
void assert_attribute(const struct record *record, const char *name, const char *json);
void assert_alias(const struct source_fixture *fixture, const char *alias, const char *canonical);
void assert_issue(const struct source_fixture *fixture, const char *id, enum issue_kind kind,
                  const char *expected_text);
/* Checks the outcome of the last response. */
void assert_outcome(const struct source_fixture *fixture, enum fetch_status status, const char *expected_text);
void assert_contains(const char *text, const char *expected_text);
