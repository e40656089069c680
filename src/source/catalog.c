#include "source/catalog.h"

#include <sys/stat.h>

#include "base/embedded.h"
#include "base/lock.h"
#include "base/text.h"
#include "source/built_in.h"
#include "source/definition/description.h"

/* In order of precedence. */
enum definition_origin : uint8_t { ORIGIN_OPERATOR, ORIGIN_SHIPPED, ORIGIN_POSTED, ORIGIN_COUNT };

static const char *const origin_names[] = {"operator", "shipped", "posted"};

struct catalog {
    pthread_mutex_t mutex;
    json_t
        *entries_by_origin[ORIGIN_COUNT]; /* name -> {"text", "description"}; a shipped one is described on first use */
};

static json_t *make_entry(const char *text, enum definition_origin origin, GError **error)
{
    g_autoptr(Definition) definition = definition_new(text, error);
    if (!definition)
        return nullptr;
    if (g_strv_contains(STRING_LIST("website", "graph", "node-api", "search", "resolve", "test"), definition->name)) {
        error_set(error, ERROR_CONFLICT, "the name \"%s\" is built in; choose another", definition->name);
        return nullptr;
    }
    json_t *description = describe_definition(definition, origin != ORIGIN_POSTED);
    json_object_set_new(description, "origin", json_string(origin_names[origin]));
    return json_pack("{ssso}", "text", text, "description", description);
}

static const char *get_entry_name(const json_t *entry)
{
    return json_get_string(json_object_get(entry, "description"), "name");
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new0(struct catalog, 1);
    pthread_mutex_init(&catalog->mutex, nullptr);
    for (enum definition_origin origin = 0; origin < ORIGIN_COUNT; origin++)
        catalog->entries_by_origin[origin] = json_object();
    for (const struct embedded_file *file = embedded_sources; file->name; file++)
        json_object_setn_new(catalog->entries_by_origin[ORIGIN_SHIPPED], file->name, strcspn(file->name, "."),
                             json_pack("{ss}", "text", file->bytes));
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (enum definition_origin origin = 0; origin < ORIGIN_COUNT; origin++)
        json_decref(catalog->entries_by_origin[origin]);
    pthread_mutex_destroy(&catalog->mutex);
    g_free(catalog);
}

static bool load_file(json_t *entries, const char *path, GError **error)
{
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > DEFINITION_MAX_BYTES))
        return error_set(error, ERROR_TOO_LARGE, "a definition is a file of at most %d bytes", DEFINITION_MAX_BYTES);
    g_autofree char *bytes = nullptr, *text = nullptr;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, error) || !(text = text_decode(bytes, size, nullptr, error)))
        return false;
    g_autoptr(json_t) entry = make_entry(text, ORIGIN_OPERATOR, error);
    if (entry && json_object_get(entries, get_entry_name(entry)))
        return error_set(error, ERROR_CONFLICT, "another file defines \"%s\" too", get_entry_name(entry));
    return entry && !json_object_set(entries, get_entry_name(entry), entry);
}

bool catalog_load_directory(struct catalog *catalog, const char *directory, GError **error)
{
    g_autoptr(json_t) entries = json_object();
    g_autoptr(GDir) files = nullptr;
    if (directory && g_file_test(directory, G_FILE_TEST_EXISTS) && !(files = g_dir_open(directory, 0, error)))
        return false;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        if (*name != '.' && g_str_has_suffix(name, ".ini") && !load_file(entries, path, error)) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    }
    LOCK_GUARD(&catalog->mutex);
    json_decref(catalog->entries_by_origin[ORIGIN_OPERATOR]);
    catalog->entries_by_origin[ORIGIN_OPERATOR] = g_steal_pointer(&entries);
    return true;
}

/* Returns ORIGIN_COUNT if there is no such definition. The caller holds the mutex. */
static enum definition_origin find_origin(const struct catalog *catalog, const char *name)
{
    enum definition_origin origin = 0;
    while (origin < ORIGIN_COUNT && !json_object_get(catalog->entries_by_origin[origin], name))
        origin++;
    return origin;
}

static char *add_posted_entry(struct catalog *catalog, const char *text, bool should_store, GError **error)
{
    json_t *entry = make_entry(text, ORIGIN_POSTED, error);
    if (!entry)
        return nullptr;
    LOCK_GUARD(&catalog->mutex);
    g_autofree char *name = g_strdup(get_entry_name(entry));
    enum definition_origin origin = find_origin(catalog, name);
    bool is_full =
        origin == ORIGIN_COUNT && json_object_size(catalog->entries_by_origin[ORIGIN_POSTED]) >= CATALOG_MAX_POSTED;
    if (origin < ORIGIN_POSTED)
        error_set(error, ERROR_CONFLICT, "the name \"%s\" belongs to %s definition; choose another", name,
                  origin == ORIGIN_SHIPPED ? "a shipped" : "the operator's");
    else if (is_full)
        error_set(error, ERROR_CONFLICT, "there are %d posted definitions, which is the limit; delete one",
                  CATALOG_MAX_POSTED);
    else if (should_store)
        json_object_set(catalog->entries_by_origin[ORIGIN_POSTED], name, entry);
    json_decref(entry);
    return origin < ORIGIN_POSTED || is_full ? nullptr : g_steal_pointer(&name);
}

char *catalog_check(struct catalog *catalog, const char *text, GError **error)
{
    return add_posted_entry(catalog, text, false, error);
}

bool catalog_post(struct catalog *catalog, const char *text, char **name, GError **error)
{
    g_autofree char *posted = add_posted_entry(catalog, text, true, error);
    if (name)
        *name = g_strdup(posted);
    return posted;
}

void catalog_remove(struct catalog *catalog, const char *name)
{
    LOCK_GUARD(&catalog->mutex);
    json_object_del(catalog->entries_by_origin[ORIGIN_POSTED], name);
}

char *catalog_find(struct catalog *catalog, const char *name, bool *is_trusted)
{
    LOCK_GUARD(&catalog->mutex);
    enum definition_origin origin = find_origin(catalog, name);
    *is_trusted = origin < ORIGIN_POSTED;
    return origin == ORIGIN_COUNT
               ? nullptr
               : g_strdup(json_get_string(json_object_get(catalog->entries_by_origin[origin], name), "text"));
}

json_t *catalog_describe(struct catalog *catalog)
{
    LOCK_GUARD(&catalog->mutex);
    json_t *sources = json_array(), *entry;
    const char *name;
    for (enum definition_origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        json_object_foreach (catalog->entries_by_origin[origin], name, entry) {
            if (!json_object_get(entry, "description"))
                json_object_update_new(entry, make_entry(json_get_string(entry, "text"), origin, nullptr));
            if (find_origin(catalog, name) == origin)
                json_array_append_new(sources, json_deep_copy(json_object_get(entry, "description")));
        }
    }
    g_autoptr(json_t) built_in_sources = built_in_describe();
    json_array_extend(sources, built_in_sources);
    return sources;
}
