/* The binary encoding of messages. After a failure a decoder returns zeros and empty texts, so check it at the end. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Seven bits a byte, lowest first. */
static inline void encode_number(GString *out, int64_t number)
{
    uint64_t remainder = number;
    for (; remainder >= 0x80; remainder >>= 7)
        g_string_append_c(out, (char)(remainder | 0x80));
    g_string_append_c(out, (char)remainder);
}

/* A NUL follows, so that the decoder can return a pointer into the message. */
static inline void encode_bytes(GString *out, const char *bytes, size_t size)
{
    encode_number(out, (int64_t)size + 1);
    g_string_append_len(out, bytes, (gssize)size + 1);
}

static inline void encode_text(GString *out, const char *text)
{
    if (text)
        encode_bytes(out, text, strlen(text));
    else
        encode_number(out, 0);
}

struct decoder {
    const char *cursor, *end;
    bool has_failed;
};

static inline void decoder_fail(struct decoder *decoder)
{
    decoder->has_failed = true;
    decoder->cursor = decoder->end;
}

static inline int64_t decode_number(struct decoder *decoder, int64_t min, int64_t max)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && decoder->cursor < decoder->end; shift += 7) {
        uint8_t byte = *decoder->cursor++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte >= 0x80)
            continue;
        if ((int64_t)number >= min && (int64_t)number <= max)
            return (int64_t)number;
        break;
    }
    decoder_fail(decoder);
    return 0;
}

/* The number of items that follow, each of at least one byte. */
static inline size_t decode_count(struct decoder *decoder)
{
    return decode_number(decoder, 0, decoder->end - decoder->cursor - 1);
}

/* Returns nullptr if encode_text was given nullptr. */
static inline const char *decode_bytes(struct decoder *decoder, size_t *size)
{
    size_t size_with_nul = decode_count(decoder);
    const char *bytes = decoder->cursor;
    *size = 0;
    if (size_with_nul > (size_t)(decoder->end - bytes) || (size_with_nul && bytes[size_with_nul - 1]))
        decoder_fail(decoder);
    if (!size_with_nul || decoder->has_failed)
        return nullptr;
    decoder->cursor += size_with_nul;
    *size = size_with_nul - 1;
    return bytes;
}

/* Valid UTF-8 without NUL. It skips ASCII eight bytes at a time, which g_utf8_validate_len does not. */
static inline bool is_valid_text(const char *text, size_t size)
{
    const char *cursor = text, *end = text + size;
    for (uint64_t word; end - cursor >= 8;) {
        memcpy(&word, cursor, 8);
        const char *next = cursor + 8;
        if (word & 0x8080808080808080U) {
            while (next < end && (*next & 0xc0) == 0x80)
                next++;
            if (!g_utf8_validate_len(cursor, next - cursor, nullptr))
                return false;
        }
        cursor = next;
    }
    return g_utf8_validate_len(cursor, end - cursor, nullptr) && !memchr(text, 0, size);
}

/* Valid UTF-8, or nullptr. */
static inline const char *decode_optional_text(struct decoder *decoder)
{
    size_t size;
    const char *text = decode_bytes(decoder, &size);
    if (!text || is_valid_text(text, size))
        return text;
    decoder_fail(decoder);
    return nullptr;
}

static inline const char *decode_text(struct decoder *decoder)
{
    const char *text = decode_optional_text(decoder);
    if (!text)
        decoder_fail(decoder);
    return text ? text : "";
}

static inline bool decoder_is_done(const struct decoder *decoder)
{
    return !decoder->has_failed && decoder->cursor == decoder->end;
}
