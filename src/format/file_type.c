#include "format/file_type.h"

#include "format/scan.h"

constexpr size_t SAMPLE_BYTES = 16 << 10;
constexpr size_t BINARY_CONTROL_PERCENT = 2;

static struct file_signature BINARY_SIGNATURES[] = {
    {"a PDF", "\\A%PDF"},
    {"an Excel 97-2003 workbook (.xls) or a Word document (.doc); save a workbook as .xlsx", "\\A\\xd0\\xcf\\x11\\xe0"},
    {"an OpenDocument file; save a spreadsheet as .xlsx", "(?s)\\APK\\x03\\x04.{26}mimetypeapplication/vnd\\.oasis"},
    {"a Word document", "(?s)\\APK\\x03\\x04.*word/(document|_rels)"},
    {"a zip archive", "\\APK\\x03\\x04"},
    {"a 7z, RAR, xz, bzip2, Zstandard or tar archive",
     "(?s)\\A(7z\\xbc\\xaf|Rar!\\x1a|\\xfd7zXZ|BZh\\d1AY|\\x28\\xb5\\x2f\\xfd|.{257}ustar\\x00)"},
    {"an SQLite database, such as a Zotero or EndNote library", "\\ASQLite format 3"},
    {"a Parquet or Arrow table", "\\A(PAR1\\x15|ARROW1\\x00)"},
    {"a MATLAB, HDF5, NumPy or pickle file", "\\A(MATLAB 5|\\x89HDF|\\x93NUMPY|\\x80[\\x04\\x05]\\x95)"},
    {"an image", "\\A(\\x89PNG|\\xff\\xd8\\xff|GIF8[79]a)"},
    {},
};

static struct file_signature TEXT_SIGNATURES[] = {
    {"a web page", "(?i)\\A\\s*+(<\\?xml[^>]*+>\\s*+)?(<!doctype html|<html|<head>|<body|<table[ >])"},
    {"MODS XML", "\\A\\s*+<(?s:.{0,500})mods(Collection)?[ >]"},
    {"MARC XML", "\\A\\s*+<(?s:.{0,500})loc\\.gov/MARC21"},
    {"RDF", "\\A\\s*+<(?s:.{0,500})rdf:RDF"},
    {"an XML spreadsheet; save it as .xlsx", "\\A\\s*+<(?s:.{0,500})<Workbook"},
    {"XML of an unknown kind", "\\A\\s*+(<[?!]|<[\\w:]++( [\\w:]++=[^>]*+)?>\\s*+<)"},
    {"JSON", "\\A\\s*+(\\[\\s*+)?\\{\\s*+\""},
    {"rich text (RTF)", "\\A\\s*+\\{\\\\rtf"},
    {},
};

static const char *match_signatures(struct file_signature *signatures, const char *bytes, size_t size)
{
    for (; size && signatures->description; signatures++) {
        const GRegex *regex = compile_byte_regex_once(&signatures->compiled, signatures->pattern, G_REGEX_MULTILINE);
        if (g_regex_match_full(regex, bytes, (gssize)MIN(size, SAMPLE_BYTES), 0, 0, nullptr, nullptr))
            return signatures->description;
    }
    return nullptr;
}

const char *file_type_match_signatures(struct file_signature *signatures, const char *text)
{
    return match_signatures(signatures, text, strnlen(text, SAMPLE_BYTES));
}

const char *file_type_describe_binary(GBytes *bytes)
{
    return match_signatures(BINARY_SIGNATURES, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
}

bool file_type_is_binary_text(const char *text)
{
    size_t control_count = 0, length = strnlen(text, SAMPLE_BYTES);
    for (size_t i = 0; i < length; i++)
        control_count += g_ascii_iscntrl(text[i]) && !g_ascii_isspace(text[i]);
    return control_count > 1 && control_count * 100 > length * BINARY_CONTROL_PERCENT;
}

const char *file_type_describe_text(const char *text)
{
    return file_type_match_signatures(TEXT_SIGNATURES, text);
}
