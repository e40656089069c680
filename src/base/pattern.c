#include "base/pattern.h"

#include <pcre2.h>
#include <string.h>

#include "base/clock.h"

/* PCRE2 resets its match limit at each start offset, so the text is searched in windows, with a deadline check after
 * each. */
constexpr size_t WINDOW_BYTES = 128;
constexpr size_t MATCH_LIMIT = 2000000;
constexpr size_t JIT_STACK_BYTES = 16 << 20;

struct pattern {
    pcre2_code *code;
    bool is_anchored;
    bool matches_at_line_start; /* such as a leading .*, which PCRE2 tries only once per line */
};

struct pattern *pattern_new(const char *expression, GError **error)
{
    int error_code;
    size_t offset;
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_CASELESS | PCRE2_USE_OFFSET_LIMIT | PCRE2_NEVER_BACKSLASH_C;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, options, &error_code, &offset, nullptr);
    if (!code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(error_code, reason, sizeof reason);
        error_set(error, ERROR_INVALID, "the pattern \"%.200s\" is not a regular expression: %s, at character %zu",
                  expression, (char *)reason, offset);
        return nullptr;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    uint32_t first_unit;
    pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &options);
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODETYPE, &first_unit);
    return g_memdup2(&(struct pattern){code, options & PCRE2_ANCHORED, first_unit == 2}, sizeof(struct pattern));
}

struct pattern *pattern_new_keywords(const char *const *keywords, GError **error)
{
    g_autoptr(GString) expression = g_string_new(nullptr);
    for (; *keywords; keywords++) {
        g_autofree char *quoted = g_regex_escape_string(*keywords, -1);
        g_autoptr(GString) phrase = g_string_new(g_strstrip(quoted));
        g_string_replace(phrase, " ", "\\s+", 0);
        /* Scripts without spaces have no word boundaries. */
        gunichar first_character = g_utf8_get_char(quoted);
        bool needs_word_boundary = g_unichar_isalnum(first_character) && !g_unichar_iswide(first_character) &&
                                   g_unichar_break_type(first_character) != G_UNICODE_BREAK_COMPLEX_CONTEXT;
        if (phrase->len)
            g_string_append_printf(expression, "%s%s%s", expression->len ? "|" : "", needs_word_boundary ? "\\b" : "",
                                   phrase->str);
    }
    if (!expression->len) {
        error_set(error, ERROR_INVALID, "at least one keyword is needed");
        return nullptr;
    }
    return pattern_new(expression->str, error);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    g_free(pattern);
}

static pcre2_jit_stack *get_thread_stack(void *unused)
{
    static GPrivate stack = G_PRIVATE_INIT((GDestroyNotify)pcre2_jit_stack_free);
    if (!g_private_get(&stack))
        g_private_set(&stack, pcre2_jit_stack_create(32 << 10, JIT_STACK_BYTES, nullptr));
    return g_private_get(&stack);
}

int pattern_count_matches(const struct pattern *pattern, const char *text, int max_count, GError **error)
{
    pcre2_match_data *match = pcre2_match_data_create(1, nullptr);
    pcre2_match_context *limits = pcre2_match_context_create(nullptr);
    size_t length = strlen(text), start = 0;
    pcre2_set_match_limit(limits, MATCH_LIMIT + 2 * length);
    pcre2_set_heap_limit(limits, JIT_STACK_BYTES >> 10);
    pcre2_jit_stack_assign(limits, get_thread_stack, nullptr);

    /* The limit is CPU time, so that load cannot cause a failure. That clock is slow, so real time is checked first. */
    int64_t deadline = clock_get_monotonic_ms() + PATTERN_MAX_MS,
            cpu_deadline = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) + PATTERN_MAX_MS;
    int count = 0;
    while (count >= 0 && count < max_count && start <= length) {
        size_t window_end = pattern->is_anchored ? length : MIN(start + WINDOW_BYTES, length);
        if (pattern->matches_at_line_start)
            window_end += strcspn(text + window_end, "\n");
        pcre2_set_offset_limit(limits, window_end);
        int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, start, PCRE2_NO_UTF_CHECK, match, limits);
        if (result >= 0) {
            count++;
            start = MAX(pcre2_get_ovector_pointer(match)[1], pcre2_get_ovector_pointer(match)[0] + 1);
        } else {
            start = window_end + 1;
        }
        while (start < length && (text[start] & 0xc0) == 0x80)
            start++;
        if (result < PCRE2_ERROR_NOMATCH ||
            (clock_get_monotonic_ms() > deadline && clock_read_ms(CLOCK_THREAD_CPUTIME_ID) > cpu_deadline)) {
            count = -1;
            error_set(error, ERROR_TOO_LARGE,
                      "the pattern backtracks too much on this text, and exceeds its match limit");
        }
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    return count;
}
