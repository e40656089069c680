#include "store/text_signature.h"

constexpr size_t TEXT_BYTES_PER_SIGNATURE_BYTE = 6;
constexpr size_t MIN_SIGNATURE_BYTES = 8;
constexpr size_t MAX_SIGNATURE_BYTES = 2048;
/* Bit 0x20 is set in digits and in lower-case letters, and in no byte that append_byte has cleared. */
constexpr uint32_t WORD_BITS = 0x202020;

/* The last three bytes, in lower case, with zeros for those that are not ASCII letters or digits. */
static uint32_t append_byte(uint32_t window, uint8_t byte)
{
    return (window << 8 | ((byte | 0x20) & -(uint32_t)g_ascii_isalnum(byte))) & 0xffffff;
}

static bool is_trigram(uint32_t window)
{
    return (window & WORD_BITS) == WORD_BITS;
}

static uint32_t hash_trigram(uint32_t window)
{
    return window * 0x9e3779b1;
}

static size_t get_bit_index(uint32_t hash, size_t signature_size)
{
    return hash * (uint64_t)(8 * signature_size) >> 32;
}

static void make_signature(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    size_t size = 0;
    for (int i = 0; i < argument_count; i++)
        size += sqlite3_value_bytes(arguments[i]) / TEXT_BYTES_PER_SIGNATURE_BYTE;
    size = CLAMP(size, MIN_SIGNATURE_BYTES, MAX_SIGNATURE_BYTES);
    uint8_t *signature = g_malloc0(size);
    for (int i = 0; i < argument_count; i++) {
        const uint8_t *text = sqlite3_value_blob(arguments[i]);
        uint32_t window = 0;
        for (int offset = 0, length = sqlite3_value_bytes(arguments[i]); offset < length; offset++) {
            window = append_byte(window, text[offset]);
            size_t bit = get_bit_index(hash_trigram(window), size);
            signature[bit / 8] |= is_trigram(window) << bit % 8; /* a branch would be mispredicted at every word */
        }
    }
    sqlite3_result_blob(context, signature, (int)size, g_free);
}

void text_signature_register_function(sqlite3 *handle)
{
    sqlite3_create_function(handle, "make_signature", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, make_signature,
                            nullptr, nullptr);
}

GArray *text_signature_hash_trigrams(const char *text)
{
    GArray *hashes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t window = 0; *text; text++)
        if (is_trigram(window = append_byte(window, *text)))
            g_array_append_vals(hashes, &(uint32_t){hash_trigram(window)}, 1);
    return hashes;
}

bool text_signature_may_contain(const uint8_t *signature, size_t size, const GArray *hashes)
{
    for (unsigned i = 0; i < hashes->len; i++) {
        size_t bit = get_bit_index(g_array_index(hashes, uint32_t, i), size);
        if (!(signature[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}
