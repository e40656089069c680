#include "format/citation.h"

#include "format/scan.h"

constexpr size_t CITATION_MAX_BYTES = 1000;

#define VENUE "^(?<venue>.+?)"
#define YEAR "(?<year>(?:1[89]|20)\\d\\d)"
#define VOLUME "(?<volume>\\d[\\w-]*(?: Suppl ?\\w*)?)"
#define ISSUE "(?: ?\\((?!pp |no pagination)(?<issue>[^)]+)\\))?"
#define PAGES "(?<pages>[A-Za-z]{0,6}\\d\\w*(?:-\\w+)?)"

static const char *const LAYOUTS[] = {
    /* Embase: River Ecology (2014) 3:2 (152-160). */
    VENUE " \\(" YEAR "\\)(?: (?<volume>\\d[^:(.]*?)(?::(?<issue>[^(.]+?))?)?"
          "(?: \\(" PAGES "\\)| Article Number: " PAGES ")?(?:\\.|$)",
    /* PubMed: River Ecol. 2014 Feb;3(2):152-60. */
    VENUE "\\. " YEAR "(?: [A-Z][a-z][\\w -]*)?(?:; ?" VOLUME "?" ISSUE ")?(?:: ?" PAGES ")?(?:\\.|$)",
    /* Ovid PsycINFO: River Ecology. Vol.3(2), 2014, pp. 152-160. */
    VENUE "\\. Vol\\. ?" VOLUME ISSUE ",? [A-Za-z -]*" YEAR "(?:, (?:pp\\.|ArtID) " PAGES ")?",
    /* Ovid MEDLINE: River Ecology. 3(2):152-60, 2014 Feb. Ovid Embase: River Ecology. 3(2) (pp 152-160), 2014. */
    VENUE "\\. (?=[\\d(])" VOLUME "?" ISSUE "(?::" PAGES "[^,]*| ?\\(pp " PAGES "\\)| ?\\(no pagination\\))?, "
          "(?:[A-Z][a-z]+\\.? (?:\\d\\d?, )?)?" YEAR,
    /* ERIC: River Ecology. v3 n2 p152-160 Feb 2014 */
    VENUE "[.,]? v" VOLUME "(?: n(?<issue>[\\w-]+))?(?: p" PAGES ")?.*?" YEAR,
};

GMatchInfo *citation_parse(const char *text)
{
    static GRegex *cache[G_N_ELEMENTS(LAYOUTS)];
    for (size_t i = 0; i < G_N_ELEMENTS(LAYOUTS) && strpbrk(text, G_CSET_DIGITS); i++) {
        g_autoptr(GMatchInfo) match = nullptr;
        if (g_regex_match_full(compile_byte_regex_once(&cache[i], LAYOUTS[i], G_REGEX_DUPNAMES), text,
                               (gssize)strnlen(text, CITATION_MAX_BYTES), 0, 0, &match, nullptr))
            return g_steal_pointer(&match);
    }
    return nullptr;
}
