/* Zip archives: read from memory, and written as a stream. */
#pragma once

#include <stdio.h>

#include "base/error.h"

constexpr int ZIP_MAX_MEMBERS = 10'000;

bool zip_has_signature(const char *bytes, size_t size);

/* Reads the one member whose path matches the regular expression `pattern`, in any case. Leaves *member nullptr if
 * there is none, and fails if there are several. */
[[nodiscard]] bool zip_read_member(GBytes *archive, const char *pattern, size_t limit, GBytes **member, GError **error);

struct zip_writer;

struct zip_writer *zip_writer_new(FILE *out);
/* Without zip_writer_finish the archive has no central directory, so no reader accepts it as complete. */
void zip_writer_free(struct zip_writer *writer);
typedef struct zip_writer ZipWriter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipWriter, zip_writer_free)

/* Ends the previous member, and returns the stream of a new one. The writer owns the stream. */
FILE *zip_writer_add_member(struct zip_writer *writer, const char *name);
[[nodiscard]] bool zip_writer_finish(struct zip_writer *writer, GError **error);
