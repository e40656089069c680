#include "format/zip.h"

#include <archive.h>
#include <archive_entry.h>

constexpr size_t READ_STEP_BYTES = 1 << 18;

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

struct zip_writer {
    struct archive *archive;
    FILE *out; /* nullptr once the archive is abandoned */
    FILE *member;
    bool has_failed;
};

bool zip_has_signature(const char *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0;
}

static bool set_corrupt_error(GError **error)
{
    return error_set(error, ERROR_INVALID, "the archive is corrupt, truncated or encrypted");
}

static bool read_entry_data(struct archive *zip, size_t limit, GBytes **member, GError **error)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    for (la_ssize_t read_size = 1; read_size > 0;) {
        size_t offset = data->len;
        g_byte_array_set_size(data, offset + READ_STEP_BYTES);
        read_size = archive_read_data(zip, data->data + offset, READ_STEP_BYTES);
        if (read_size < 0)
            return set_corrupt_error(error);
        g_byte_array_set_size(data, offset + read_size);
        if (data->len > limit)
            return error_set(error, ERROR_TOO_LARGE, "a file in the archive has more than %zu MB, which is the limit",
                             limit / 1'000'000);
    }
    *member = g_byte_array_free_to_bytes(g_steal_pointer(&data));
    return true;
}

bool zip_read_member(GBytes *archive, const char *pattern, size_t limit, GBytes **member, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    g_autoptr(Archive) zip = archive_read_new();
    archive_read_support_format_zip_seekable(zip);
    if (archive_read_open_memory(zip, g_bytes_get_data(archive, nullptr), g_bytes_get_size(archive)) != ARCHIVE_OK)
        return set_corrupt_error(error);
    struct archive_entry *entry;
    for (int count = 0, status; (status = archive_read_next_header(zip, &entry)) != ARCHIVE_EOF; count++) {
        if (status < ARCHIVE_WARN)
            return set_corrupt_error(error);
        if (count == ZIP_MAX_MEMBERS)
            return error_set(error, ERROR_TOO_LARGE, "the archive has more than %d files", ZIP_MAX_MEMBERS);
        const char *path = archive_entry_pathname(entry);
        if (!regex || !path || !g_regex_match(regex, path, 0, nullptr))
            continue;
        if (*member) {
            g_autofree char *name = g_filename_display_basename(path);
            return error_set(error, ERROR_INVALID, "the archive has more than one %s; keep one", name);
        }
        if (!read_entry_data(zip, limit, member, error))
            return false;
    }
    return true;
}

/* Never fails, since libarchive frees its compressor only after a clean close. */
static la_ssize_t write_archive_bytes(struct archive *zip, void *data, const void *bytes, size_t size)
{
    const struct zip_writer *writer = data;
    if (writer->out)
        fwrite(bytes, 1, size, writer->out);
    return (la_ssize_t)size;
}

static ssize_t write_member_bytes(void *data, const char *bytes, size_t size)
{
    struct zip_writer *writer = data;
    writer->has_failed |= archive_write_data(writer->archive, bytes, size) < 0;
    return (ssize_t)size;
}

struct zip_writer *zip_writer_new(FILE *out)
{
    struct zip_writer *writer = g_new0(struct zip_writer, 1);
    writer->out = out;
    writer->archive = archive_write_new();
    writer->member = fopencookie(writer, "w", (cookie_io_functions_t){.write = write_member_bytes});
    archive_write_set_format_zip(writer->archive);
    archive_write_set_options(writer->archive, "zip:compression-level=1");
    archive_write_set_bytes_in_last_block(writer->archive, 1);
    writer->has_failed =
        archive_write_open(writer->archive, writer, nullptr, write_archive_bytes, nullptr) != ARCHIVE_OK;
    return writer;
}

void zip_writer_free(struct zip_writer *writer)
{
    writer->out = nullptr;
    fclose(writer->member);
    archive_free(writer->archive);
    g_free(writer);
}

FILE *zip_writer_add_member(struct zip_writer *writer, const char *name)
{
    fflush(writer->member);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, g_get_real_time() / G_USEC_PER_SEC, 0);
    writer->has_failed |= archive_write_header(writer->archive, entry) != ARCHIVE_OK;
    archive_entry_free(entry);
    return writer->member;
}

bool zip_writer_finish(struct zip_writer *writer, GError **error)
{
    fflush(writer->member);
    return (!writer->has_failed && archive_write_close(writer->archive) == ARCHIVE_OK) ||
           error_set(error, ERROR_INTERNAL, "cannot write the archive");
}
