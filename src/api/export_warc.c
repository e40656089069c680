/* Writes a session's stored responses as a web archive. */
#include "api/export_formats.h"
#include "base/clock.h"
#include "store/responses.h"
#include "store/sessions.h"

static bool write_archive(struct call *call, FILE *out, bool is_gzipped, GError **error)
{
    int64_t session = session_get_id(call->session), key = 0;
    g_autoptr(json_t) spec = store_load_session_spec(call->service->store, session, error);
    if (spec && !json_is_true(json_object_get(json_object_get(spec, "source"), "keep_replies")))
        return error_set(error, ERROR_CONFLICT,
                         "this session stored no responses; WARC needs a website source with \"keep_replies\": true");
    g_autoptr(StoreReader) db = spec ? store_acquire_reader(call->service->store, error) : nullptr;
    if (!db)
        return false;
    warc_write_info(out, is_gzipped, clock_get_unix_ms());
    for (struct warc_reply *reply; !ferror(out) && (reply = responses_read_next(db, session, &key)); g_free(reply))
        warc_write_reply(out, is_gzipped, reply);
    return db_check(db, error);
}

static bool write_warc(struct call *call, FILE *out, GError **error)
{
    return write_archive(call, out, false, error);
}

static bool write_gzipped_warc(struct call *call, FILE *out, GError **error)
{
    return write_archive(call, out, true, error);
}

const struct export_format export_format_warc = {"warc", ".warc", "application/warc", .write_session = write_warc};
const struct export_format export_format_warc_gz = {"warc.gz", ".warc.gz", "application/gzip",
                                                    .write_session = write_gzipped_warc};
