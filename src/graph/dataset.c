#include "graph/dataset.h"

#include "graph/idmap.h"

struct edge {
    node_t source, target;
};

struct dataset *dataset_new(void)
{
    struct dataset *dataset = g_atomic_rc_box_new0(struct dataset);
    dataset->columns = g_ptr_array_new();
    dataset->ids = idmap_new();
    dataset->strings = g_string_chunk_new(1 << 16);
    dataset->texts = g_ptr_array_new();
    dataset->cells = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    dataset->edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    return dataset;
}

struct dataset *dataset_ref(const struct dataset *dataset)
{
    return g_atomic_rc_box_acquire((struct dataset *)dataset);
}

static void clear_dataset(void *data)
{
    struct dataset *dataset = data;
    g_free(dataset->offsets);
    g_free(dataset->neighbors);
    g_free(dataset->directions);
    g_ptr_array_unref(dataset->columns);
    idmap_free(dataset->ids);
    g_string_chunk_free(dataset->strings);
    g_ptr_array_unref(dataset->texts);
    g_ptr_array_unref(dataset->cells);
    g_clear_pointer(&dataset->edges, g_array_unref);
}

void dataset_unref(struct dataset *dataset)
{
    if (dataset)
        g_atomic_rc_box_release_full(dataset, clear_dataset);
}

node_t dataset_add_node(struct dataset *dataset, const char *id)
{
    node_t node = idmap_add(dataset->ids, id, strlen(id));
    dataset->node_count = idmap_get_count(dataset->ids);
    return node;
}

uint32_t dataset_add_column(struct dataset *dataset, const char *name)
{
    int existing = dataset_find_column(dataset, name);
    if (existing >= 0)
        return existing;
    g_ptr_array_add(dataset->columns, g_string_chunk_insert(dataset->strings, name));
    g_ptr_array_add(dataset->cells, g_ptr_array_new());
    return dataset->columns->len - 1;
}

static void set_string(struct dataset *dataset, GPtrArray *strings, node_t node, const char *value)
{
    if (node >= strings->len)
        g_ptr_array_set_size(strings, (int)node + 1);
    strings->pdata[node] = value && *value ? g_string_chunk_insert(dataset->strings, value) : nullptr;
}

static const char *get_string(const GPtrArray *strings, node_t node)
{
    return node < strings->len ? strings->pdata[node] : nullptr;
}

void dataset_set_text(struct dataset *dataset, node_t node, const char *text)
{
    set_string(dataset, dataset->texts, node, text);
}

void dataset_set_cell(struct dataset *dataset, node_t node, uint32_t column, const char *value)
{
    set_string(dataset, dataset->cells->pdata[column], node, value);
}

void dataset_copy_column(struct dataset *dataset, uint32_t column, const char *name)
{
    int existing = dataset_find_column(dataset, name);
    if (existing == (int)column)
        return;
    if (existing >= 0) {
        g_autofree char *new_name = g_strconcat("source_", name, nullptr);
        dataset->columns->pdata[existing] = g_string_chunk_insert(dataset->strings, new_name);
    }
    g_ptr_array_add(dataset->columns, g_string_chunk_insert(dataset->strings, name));
    g_ptr_array_add(dataset->cells, g_ptr_array_copy(dataset->cells->pdata[column], nullptr, nullptr));
}

bool dataset_replace_ids(struct dataset *dataset, uint32_t column)
{
    struct idmap *ids = idmap_new();
    node_t node = 0;
    for (const char *id; (id = dataset_get_cell(dataset, node, column)); node++)
        if (strlen(id) > ID_MAX_BYTES || idmap_add(ids, id, strlen(id)) != node)
            break;
    bool is_key = node == dataset->node_count;
    idmap_free(is_key ? dataset->ids : ids);
    dataset->ids = is_key ? ids : dataset->ids;
    return is_key;
}

void dataset_add_edge(struct dataset *dataset, node_t source, node_t target)
{
    if (source != target)
        g_array_append_vals(dataset->edges, &(struct edge){source, target}, 1);
}

/* Lists each edge at both of its nodes, unsorted and with repeats. */
static void list_both_ends(const struct dataset *dataset, const size_t *starts, node_t *ends, uint8_t *directions)
{
    g_autofree size_t *next = g_memdup2(starts, (dataset->node_count + 1) * sizeof *starts);
    for (size_t i = 0; i < dataset->edges->len; i++) {
        struct edge edge = g_array_index(dataset->edges, struct edge, i);
        directions[next[edge.source]] = DIRECTION_OUT;
        ends[next[edge.source]++] = edge.target;
        directions[next[edge.target]] = DIRECTION_IN;
        ends[next[edge.target]++] = edge.source;
    }
}

void dataset_finish(struct dataset *dataset)
{
    size_t count = dataset->node_count, total = 2 * (size_t)dataset->edges->len;
    size_t *starts = dataset->offsets = g_new0(size_t, count + 1);
    for (size_t i = 0; i < dataset->edges->len; i++) {
        starts[g_array_index(dataset->edges, struct edge, i).source + 1]++;
        starts[g_array_index(dataset->edges, struct edge, i).target + 1]++;
    }
    for (size_t node = 0; node < count; node++)
        starts[node + 1] += starts[node];
    g_autofree node_t *ends = g_new(node_t, total + 1);
    g_autofree uint8_t *end_directions = g_new(uint8_t, total + 1);
    list_both_ends(dataset, starts, ends, end_directions);
    g_clear_pointer(&dataset->edges, g_array_unref);

    /* Transposing sorts each row, which makes repeats adjacent. */
    node_t *neighbors = dataset->neighbors = g_new(node_t, total + 1);
    uint8_t *directions = dataset->directions = g_new(uint8_t, total + 1);
    g_autofree size_t *next = g_memdup2(starts, (count + 1) * sizeof *starts);
    for (node_t node = 0; node < count; node++) {
        for (size_t i = starts[node]; i < starts[node + 1]; i++) {
            size_t *cursor = &next[ends[i]];
            if (*cursor == starts[ends[i]] || neighbors[*cursor - 1] != node) {
                neighbors[*cursor] = node;
                directions[(*cursor)++] = 0;
            }
            directions[*cursor - 1] |= end_directions[i] ^ DIRECTION_BOTH;
        }
    }

    size_t output_count = 0;
    for (node_t node = 0; node < count; node++) {
        size_t first = starts[node];
        starts[node] = output_count;
        for (size_t i = first; i < next[node]; i++, output_count++) {
            neighbors[output_count] = neighbors[i];
            directions[output_count] = directions[i];
            dataset->edge_count += directions[i] & DIRECTION_OUT;
        }
    }
    starts[count] = output_count;
}

node_t dataset_find(const struct dataset *dataset, const char *id)
{
    return idmap_find(dataset->ids, id, strlen(id));
}

const char *dataset_get_id(const struct dataset *dataset, node_t node)
{
    return idmap_get_name(dataset->ids, node);
}

const char *dataset_get_text(const struct dataset *dataset, node_t node)
{
    return get_string(dataset->texts, node);
}

int dataset_find_column(const struct dataset *dataset, const char *name)
{
    for (unsigned column = 0; column < dataset->columns->len; column++)
        if (g_ascii_strcasecmp(dataset->columns->pdata[column], name) == 0)
            return (int)column;
    return -1;
}

const char *dataset_get_cell(const struct dataset *dataset, node_t node, uint32_t column)
{
    return get_string(dataset->cells->pdata[column], node);
}

static const char *find_next_value(const char *cell)
{
    const char *separator = strchr(cell, '|');
    return separator ? separator + 1 : nullptr;
}

bool dataset_cell_contains(const struct dataset *dataset, node_t node, uint32_t column, const char *value)
{
    size_t length = strlen(value);
    for (const char *cursor = dataset_get_cell(dataset, node, column); cursor; cursor = find_next_value(cursor))
        if (strncmp(cursor, value, length) == 0 && (cursor[length] == '|' || !cursor[length]))
            return true;
    return false;
}
