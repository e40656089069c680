/* Reads one response, using nothing of the session but its options. */
#pragma once

#include "source/parse_result.h"
#include "source/website/options.h"

/* Keys of the state entries that pass metadata to the postprocessor, which removes them. Numbers are hexadecimal. */
constexpr char METADATA_TIME[] = "time";
constexpr char METADATA_COOKIE[] = "cookie"; /* one for each Set-Cookie header */
constexpr char METADATA_ROBOTS[] = "robots"; /* the file, in Base64 */
constexpr char METADATA_REDIRECT_URL[] = "redirect";
constexpr char METADATA_CANONICAL_ID[] = "canonical";
constexpr char METADATA_CONTENT_HASH[] = "content";
constexpr char METADATA_FINGERPRINT[] = "fingerprint"; /* see traps_compute_fingerprint */
constexpr char METADATA_PARAGRAPHS[] = "paragraphs";   /* an array of struct paragraph, in Base64 */
constexpr char METADATA_FEED_SITE[] = "site";          /* the id of the site that a feed belongs to */
constexpr char METADATA_SITEMAP_INDEX[] = "index";     /* present if the seeds are sitemaps */

void website_parse_response(const struct website_options *options, const struct request *request,
                            const struct response *response, struct parse_result *result);
