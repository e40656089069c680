/* Commits to a real database, and sessions restored from them. */
#include "support.h"

#include <glib/gstdio.h>

#include "base/rng.h"
#include "store/sessions.h"

constexpr int NODE_COUNT = 60;

struct stored_session {
    char *directory, *path;
    struct store *store;
    int64_t id;
    struct engine *engine;
};

static void load_record(void *data, node_t node, uint32_t step, struct loaded_record *out)
{
    const struct stored_session *session = data;
    assert_true(store_load_record(session->store, session->id, node, step, out, nullptr));
}

static void commit_session(struct stored_session *session)
{
    g_autofree char *spec = json_to_text(engine_get_spec(session->engine)->json);
    g_autoptr(json_t) status = engine_get_status(session->engine, 0);
    struct session_commit commit = {session->id, !session->id, spec, status};
    commit.journal = engine_take_journal(session->engine, true, &commit.reservation);
    assert_true(store_write(session->store, store_save_session, &commit, nullptr));
    engine_confirm_commit(session->engine);
    journal_free(commit.journal);
    session->id = commit.session;
}

static void open_engine(struct stored_session *session, const json_t *spec)
{
    session->engine =
        engine_open(spec, &(struct engine_context){.load_record = load_record, .owner = session}, nullptr);
    assert_non_null(session->engine);
}

static void create_session(struct stored_session *session, const char *strategy)
{
    *session = (struct stored_session){g_dir_make_tmp(nullptr, nullptr)};
    session->path = g_build_filename(session->directory, "spoor.db", nullptr);
    session->store = store_open(session->path, nullptr);
    g_autoptr(json_t) spec = parse_json("{'source': {'type': 'node-api', 'url': 'http://127.0.0.1:1'}, 'seeds': ['0'],"
                                        " 'judge': {'type': 'field', 'field': 'class', 'equals': 'in'}}");
    json_object_set_new(spec, "strategy", json_string(strategy));
    open_engine(session, spec);
    assert_true(engine_start(session->engine, nullptr));
    commit_session(session);
}

static void destroy_session(const struct stored_session *session)
{
    engine_free(session->engine);
    store_close(session->store);
    g_autoptr(GDir) directory = g_dir_open(session->directory, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(session->directory, name, nullptr);
        assert_int_equal(g_remove(path), 0);
    }
    assert_int_equal(g_rmdir(session->directory), 0);
    g_free(session->path);
    g_free(session->directory);
}

/* Discards everything that is not committed, as a crash does. */
static void restart_session(struct stored_session *session)
{
    engine_free(session->engine);
    store_close(session->store);
    session->store = store_open(session->path, nullptr);
    g_autoptr(json_t) spec = store_load_session_spec(session->store, session->id, nullptr);
    open_engine(session, spec);
    assert_true(store_load_session(session->store, session->id, session->engine, nullptr));
}

/* Node n links to n + 1 and to 7n. Every eleventh is missing, and every tenth shares a DOI with the one before it. */
static void answer_action(struct engine *engine, struct action *action)
{
    int node = (int)g_ascii_strtoll(action->request->subject, nullptr, 10);
    g_autoptr(json_t) body =
        json_pack("{sosss{ssso}s[{so}{so}{so}]}", "id", json_sprintf("%d", node), "text", node % 3 ? "market" : "islet",
                  "attrs", "class", node % 3 ? "out" : "in", "doi", json_sprintf("10.1234/%d", node - (node % 10 == 9)),
                  "neighbors", "id", json_sprintf("%d", (node + 1) % NODE_COUNT), "id",
                  json_sprintf("%d", (node + 2) % NODE_COUNT), "id", json_sprintf("%d", node * 7 % NODE_COUNT));
    g_autofree char *text = json_to_text(body);
    struct response *response = response_new_empty();
    response->status = node % 11 == 10 ? 404 : 200;
    g_string_assign(response->body, text);
    struct parse_result *result = parse_result_new();
    engine_parse_response(engine, action, response, result);
    engine_handle_response(engine, action, response, result, 0);
    parse_result_free(result);
    response_free(response);
}

/* Returns false once the session has finished. */
static bool answer_next_request(struct stored_session *session)
{
    for (;;) {
        struct action *action;
        enum poll_result result = engine_poll(session->engine, 0, &action);
        if (result == POLL_SEND) {
            answer_action(session->engine, action);
            return true;
        }
        if (result == POLL_IDLE && engine_get_state(session->engine) == SESSION_FINISHED)
            return false;
        if (result == POLL_IDLE)
            commit_session(session);
    }
}

/* The steps with their labels and degrees, and the counts. */
static char *describe_session(const struct engine *engine)
{
    GString *text = g_string_new(nullptr);
    const struct network *network = engine_get_network(engine);
    for (uint32_t step = 0; step < network->step_count; step++) {
        const struct node *node = &network->nodes[network->steps[step]];
        g_string_append_printf(text, "%s:%d:%u:%u ", node->id, node->label, node->degree, node->depth);
    }
    g_autoptr(json_t) status = engine_get_status(engine, 0);
    for (const char *const *key = STRING_LIST("targets", "others", "seen", "failed", "duplicates", "last_event"); *key;
         key++)
        g_string_append_printf(text, "%s=%d ", *key, (int)json_get_integer(status, *key, -1));
    return g_string_free(text, FALSE);
}

static void test_a_restored_session_equals_the_committed_one(void **state)
{
    const char *const *strategies = STRING_LIST("guided", "ssnet", "bfs", "pagerank");
    for (uint64_t seed = 0; strategies[seed]; seed++) {
        struct rng rng = {seed};
        struct stored_session session;
        create_session(&session, strategies[seed]);
        while (answer_next_request(&session)) {
            const struct network *network = engine_get_network(session.engine);
            if (!rng_draw_below(&rng, 4))
                engine_label_node(session.engine, network->steps[rng_draw_below(&rng, network->step_count)],
                                  rng_draw_below(&rng, 3), false, nullptr);
            if (rng_draw_below(&rng, 8))
                continue;
            commit_session(&session);
            g_autofree char *expected = describe_session(session.engine);
            restart_session(&session);
            g_autofree char *actual = describe_session(session.engine);
            assert_string_equal(actual, expected);
        }
        destroy_session(&session);
    }
}

static void test_uncommitted_steps_are_repeated_after_a_crash(void **state)
{
    char *descriptions[2];
    for (int crashes = 0; crashes < 2; crashes++) {
        struct stored_session session;
        create_session(&session, "bfs");
        for (int count = 1; answer_next_request(&session); count++)
            if (crashes && count % 17 == 0)
                restart_session(&session);
        descriptions[crashes] = describe_session(session.engine);
        destroy_session(&session);
    }
    assert_string_equal(descriptions[1], descriptions[0]);
    g_free(descriptions[0]);
    g_free(descriptions[1]);
}

static void write_and_fail(struct db *db, void *data)
{
    db_run(db, "DELETE FROM sessions", "");
    db_run(db, "INSERT INTO absent_table VALUES (1)", "");
}

static void count_session(void *count, int64_t id, json_t *status)
{
    ++*(int *)count;
}

static void test_a_failed_write_changes_nothing_and_a_deleted_session_is_gone(void **state)
{
    struct stored_session session;
    create_session(&session, "bfs");
    GError *error = nullptr;
    assert_false(store_write(session.store, write_and_fail, nullptr, &error));
    assert_error_contains(&error, "absent_table");
    g_autoptr(json_t) spec = store_load_session_spec(session.store, session.id, nullptr);
    assert_string_equal(json_get_string(json_object_get(spec, "judge"), "type"), "field");
    int visit_count = 0;
    assert_true(store_each_session(session.store, count_session, &visit_count, nullptr));
    assert_true(store_delete_session(session.store, session.id, nullptr));
    assert_true(store_each_session(session.store, count_session, &visit_count, nullptr));
    assert_int_equal(visit_count, 1);
    destroy_session(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_restored_session_equals_the_committed_one),
        cmocka_unit_test(test_uncommitted_steps_are_repeated_after_a_crash),
        cmocka_unit_test(test_a_failed_write_changes_nothing_and_a_deleted_session_is_gone),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
