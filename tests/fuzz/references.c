/* The input is a reference file. Its records are then deduplicated. */
#include "format/references.h"

#include "base/array.h"
#include "dedupe/duplicate_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) imported = references_read((const char *)data, size, &error);
    g_assert(!imported != !error);
    g_autoptr(DuplicateIndex) duplicates = duplicate_index_new();
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    size_t index;
    const json_t *record;
    json_array_foreach (json_object_get(imported, "records"), index, record) {
        g_assert(json_get_string(record, "id") || json_get_string(record, "title"));
        duplicate_index_add(duplicates, index, record, g_array_set_size(matches, 0));
        ARRAY_FOREACH (struct duplicate_match, match, matches) {
            g_assert(match->record < index);
            if (match->is_certain)
                duplicate_index_set_same(duplicates, index, match->record, true);
        }
    }
    return 0;
}
