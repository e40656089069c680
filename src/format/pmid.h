/* PubMed identifiers as people and spreadsheets write them. */
#pragma once

/* Returns the digits of a PMID, to be freed, or nullptr. Unless `accepts_bare_number` is set, the text must name its
 * scheme: "PMID: 1", or a PubMed URL. */
char *pmid_parse(const char *text, bool accepts_bare_number);
