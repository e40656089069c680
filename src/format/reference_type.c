#include "format/reference_type.h"

#include "format/scan.h"

constexpr size_t NAME_MAX_BYTES = 48;

static const struct reference_type TYPES[] = {
    {"article", "JOUR", "article", "journal",
     " article journalarticle journalarticles jour ejour jfull j journal review reviewarticle researcharticle letter"
     " editorial editorialmaterial erratum correction retraction note comment lettersandcomments shortsurvey"
     " articleinpress inpr casereport casereports clinicaltrial metaanalysis study news datapaper bookreview"
     " electronicarticle magazinearticle mgzn newspaperarticle scholarlyjournals ieeejournals "},
    {"preprint", "UNPB", "unpublished", "howpublished",
     " preprint postedcontent unpb unpublished unpublishedwork manuscript manscpt workingpaper "},
    {"conference-paper", "CPAPER", "inproceedings", "booktitle",
     " conferencepaper cpaper conf c conference inproceedings proceedingsarticle proceedingspaper proceedings"
     " conferenceproceedings proceeding conferenceproceeding paperconference congress ieeeconferences "},
    {"conference-abstract", "ABST", "article", "journal", " conferenceabstract meetingabstract abst abstract "},
    {"book", "BOOK", "book", "series",
     " book b authoredbook ebook edbook editedbook monograph referencebook bookwhole bookedited books booklet mvbook "
     "collection "},
    {"chapter", "CHAP", "incollection", "booktitle",
     " chapter chap echap bookchapter booksection bookpart incollection inbook referenceentry encyc "},
    {"thesis", "THES", "phdthesis", "school",
     " thesis thes dissertation phdthesis mastersthesis dissertationthesis dissertationstheses "
     "dissertationsthesesdoctoraldissertations dissertationabstract "},
    {"report", "RPRT", "techreport", "institution", " report rprt techreport technicalreport govdoc standard "},
    {"dataset", "DATA", "misc", "howpublished", " dataset data database dbase "},
    {"software", "COMP", "misc", "howpublished", " software comp computerprogram "},
    {"webpage", "ELEC", "misc", "howpublished", " webpage elec web online electronic www blog blogpost "},
    {"patent", "PAT", "misc", "howpublished", " patent pat p "},
    {"other", "GEN", "misc", "howpublished",
     " other gen generic misc document paratext peerreview grant libguides supplementarymaterials component "},
};

const struct reference_type *reference_type_find(const char *name)
{
    char alias[NAME_MAX_BYTES];
    size_t length = 0;
    for (; name && *name && !strchr(";|", *name) && length < NAME_MAX_BYTES; name++)
        if (g_ascii_isalpha(*name))
            alias[length++] = g_ascii_tolower(*name);
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (word_list_contains(TYPES[i].aliases, alias, length))
            return &TYPES[i];
    return nullptr;
}

const char *reference_type_parse(const char *name)
{
    const struct reference_type *type = reference_type_find(name);
    return type ? type->name : nullptr;
}
