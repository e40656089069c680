#include "format/latex.h"

#include "base/json.h"
#include "format/scan.h"

constexpr size_t CONDITIONAL_MAX_BYTES = 100;

static const char ACCENT_COMMANDS[] = "`'^~=u.\"rHvdckb";
static const gunichar ACCENT_MARKS[] = {0x300, 0x301, 0x302, 0x303, 0x304, 0x306, 0x307, 0x308,
                                        0x30a, 0x30b, 0x30c, 0x323, 0x327, 0x328, 0x331};

static const char *const MATH_ACCENTS[] = {"grave", "acute", "hat", "tilde", "bar", "breve", "dot", "ddot", "mathring"};

/* latex_encode writes the first name of a character. A name also matches with the prefix "text", "var" or "up". */
static const struct {
    const char *name, *text;
} SYMBOLS[] = {
    {"textbackslash", "\\"},
    {"textbraceleft", "{"},
    {"textbraceright", "}"},
    {"textasciitilde", "~"},
    {"textasciicircum", "^"},
    {"textasciigrave", "`"},
    {"textquotesingle", "'"},
    {"textunderscore", "_"},
    {"textless", "<"},
    {"textgreater", ">"},
    {"textbar", "|"},
    {"textendash", "–"},
    {"textemdash", "—"},
    {"textquoteleft", "‘"},
    {"textquoteright", "’"},
    {"textquotedblleft", "“"},
    {"textquotedblright", "”"},
    {"textregistered", "®"},
    {"texttrademark", "™"},
    {"textcopyright", "©"},
    {"textdegree", "°"},
    {"ldots", "…"},
    {"dots", "…"},
    {"times", "×"},
    {"pm", "±"},
    {"leq", "≤"},
    {"geq", "≥"},
    {"ss", "ß"},
    {"ae", "æ"},
    {"AE", "Æ"},
    {"oe", "œ"},
    {"OE", "Œ"},
    {"o", "ø"},
    {"O", "Ø"},
    {"aa", "å"},
    {"AA", "Å"},
    {"l", "ł"},
    {"L", "Ł"},
    {"i", "ı"},
    {"j", "ȷ"},
    {"dh", "ð"},
    {"DH", "Ð"},
    {"th", "þ"},
    {"TH", "Þ"},
    {"dj", "đ"},
    {"DJ", "Đ"},
    {"ng", "ŋ"},
    {"NG", "Ŋ"},
    {"S", "§"},
    {"pounds", "£"},
    {"sterling", "£"},
    {"euro", "€"},
    {"dollar", "$"},
    {"quotedbl", "\""},
    {"guillemotleft", "«"},
    {"guillemotright", "»"},
    {"exclamdown", "¡"},
    {"questiondown", "¿"},
    {"ellipsis", "…"},
    {"slash", "/"},
    {"minus", "-"},
    {"le", "≤"},
    {"ge", "≥"},
    {"neq", "≠"},
    {"sim", "~"},
    {"approx", "≈"},
    {"infty", "∞"},
    {"cdot", "·"},
    {"circ", "°"},
    {"prime", "′"},
    {"ell", "ℓ"},
    {"sqrt", "√"},
    {"to", "→"},
    {"rightarrow", "→"},
    {"leftarrow", "←"},
    {"quad", " "},
    {"TeX", "TeX"},
    {"LaTeX", "LaTeX"},
    {"alpha", "α"},
    {"beta", "β"},
    {"gamma", "γ"},
    {"delta", "δ"},
    {"epsilon", "ε"},
    {"zeta", "ζ"},
    {"eta", "η"},
    {"theta", "θ"},
    {"iota", "ι"},
    {"kappa", "κ"},
    {"lambda", "λ"},
    {"mu", "μ"},
    {"nu", "ν"},
    {"xi", "ξ"},
    {"pi", "π"},
    {"rho", "ρ"},
    {"sigma", "σ"},
    {"tau", "τ"},
    {"upsilon", "υ"},
    {"phi", "φ"},
    {"chi", "χ"},
    {"psi", "ψ"},
    {"omega", "ω"},
    {"Gamma", "Γ"},
    {"Delta", "Δ"},
    {"Theta", "Θ"},
    {"Lambda", "Λ"},
    {"Xi", "Ξ"},
    {"Pi", "Π"},
    {"Upsilon", "Υ"},
    {"Sigma", "Σ"},
    {"Phi", "Φ"},
    {"Psi", "Ψ"},
    {"Omega", "Ω"},
};

static const char *const LIGATURES[][2] = {{"---", "—"}, {"--", "–"}, {"``", "“"}, {"''", "”"}, {"~", " "}};

static bool is_command(const char *command, size_t length, const char *name)
{
    return strncmp(name, command, length) == 0 && !name[length];
}

static const char *find_symbol(const char *command, size_t length)
{
    const char *stem = skip_any_prefix(command, STRING_LIST("text", "var", "up"));
    for (size_t i = 0; i < G_N_ELEMENTS(SYMBOLS); i++)
        if (is_command(command, length, SYMBOLS[i].name) ||
            (stem && is_command(stem, command + length - stem, SYMBOLS[i].name)))
            return SYMBOLS[i].text;
    return "";
}

/* Each decode function appends the text of the construct at `cursor`, and returns the position after it. */

static const char *decode_accent(GString *text, const char *cursor, gunichar mark)
{
    const char *letter = cursor + strspn(cursor, " {");
    letter += letter[0] == '\\' && (letter[1] == 'i' || letter[1] == 'j');
    if (!*letter || !g_unichar_isalpha(g_utf8_get_char(letter))) {
        if (cursor[-1] == '~' || cursor[-1] == '^')
            g_string_append_c(text, cursor[-1]);
        return cursor;
    }
    gunichar base = g_utf8_get_char(letter), composed;
    if (g_unichar_compose(base, mark, &composed))
        g_string_append_unichar(text, composed);
    else
        g_string_append_unichar(g_string_append_unichar(text, base), mark);
    return g_utf8_next_char(letter) + (letter[-1] == '\\' && letter[1] == ' ');
}

static const char *decode_command(GString *text, const char *cursor)
{
    size_t length = 0;
    while (g_ascii_isalpha(cursor[length]))
        length++;
    const char *accent = length <= 1 && *cursor ? strchr(ACCENT_COMMANDS, *cursor) : nullptr;
    if (accent)
        return decode_accent(text, cursor + 1, ACCENT_MARKS[accent - ACCENT_COMMANDS]);
    if (!length) {
        if (!g_ascii_ispunct(*cursor))
            return cursor;
        if (!strchr("-/()!", *cursor))
            g_string_append_c(text, strchr("\\,;:", *cursor) ? ' ' : *cursor);
        return cursor + 1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(MATH_ACCENTS); i++)
        if (is_command(cursor, length, MATH_ACCENTS[i]))
            return decode_accent(text, cursor + length, ACCENT_MARKS[i]);
    /* "\ifmmode A\else B\fi" spells one character twice. */
    const char *alternative =
        is_command(cursor, length, "ifmmode") ? g_strstr_len(cursor, CONDITIONAL_MAX_BYTES, "\\else") : nullptr;
    if (alternative)
        return alternative;
    g_string_append(text, find_symbol(cursor, length));
    return cursor + length + (cursor[length] == ' ');
}

static const char *decode_plain(GString *text, const char *cursor)
{
    for (size_t i = 0;
         (*cursor == '-' || *cursor == '`' || *cursor == '\'' || *cursor == '~') && i < G_N_ELEMENTS(LIGATURES); i++) {
        if (strncmp(cursor, LIGATURES[i][0], strlen(LIGATURES[i][0])) == 0) {
            g_string_append(text, LIGATURES[i][1]);
            return cursor + strlen(LIGATURES[i][0]);
        }
    }
    g_string_append_c(text, *cursor);
    return cursor + 1;
}

/* Some programs do not escape a currency sign, so an odd number of dollars is not math mode. */
static bool has_paired_dollars(const char *latex)
{
    size_t dollar_count = 0;
    for (const char *cursor = latex; (cursor = strchr(cursor, '$')); cursor++)
        dollar_count += cursor == latex || cursor[-1] != '\\';
    return dollar_count % 2 == 0;
}

char *latex_decode(const char *latex, bool is_verbatim)
{
    GString *text = g_string_sized_new(strlen(latex));
    bool has_math_mode = !is_verbatim && has_paired_dollars(latex), is_in_math = false;
    for (const char *cursor = latex; *cursor;) {
        size_t plain_length = strcspn(cursor, "\\{}$_^-`'~");
        if (plain_length) {
            g_string_append_len(text, cursor, (gssize)plain_length);
            cursor += plain_length;
        } else if (*cursor == '\\') {
            cursor = decode_command(text, cursor + 1);
        } else if (*cursor == '{' || *cursor == '}' || (has_math_mode && *cursor == '$') ||
                   (is_in_math && (*cursor == '_' || *cursor == '^'))) {
            is_in_math ^= *cursor++ == '$';
        } else if (is_verbatim) {
            g_string_append_c(text, *cursor++);
        } else {
            cursor = decode_plain(text, cursor);
        }
    }
    return g_string_free(text, FALSE);
}

char *latex_encode(const char *text)
{
    GString *latex = g_string_sized_new(strlen(text));
    for (const char *cursor = text; *cursor; cursor++) {
        if (g_ascii_isalnum(*cursor) || *cursor == ' ') {
            g_string_append_c(latex, *cursor);
        } else if (strchr("\\{}~^`", *cursor)) {
            size_t symbol = 0;
            while (*SYMBOLS[symbol].text != *cursor)
                symbol++;
            g_string_append_printf(latex, "\\%s{}", SYMBOLS[symbol].name);
        } else {
            if (strchr("&%$#_", *cursor))
                g_string_append_c(latex, '\\');
            g_string_append_c(latex, g_ascii_iscntrl(*cursor) ? ' ' : *cursor);
            if ((*cursor == '-' || *cursor == '\'') && cursor[1] == *cursor)
                g_string_append(latex, "{}");
        }
    }
    return g_string_free(latex, FALSE);
}
