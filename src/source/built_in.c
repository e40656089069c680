#include "source/built_in.h"

/* JSON, with ' for " and ` for an apostrophe. */
static const char descriptions[] =
    "[{'name': 'website', 'title': 'Website', 'kind': 'website', 'ids': 'Addresses of pages',"
    "  'summary': 'Web pages and their links, within robots.txt.', 'example': 'https://example.org/docs/',"
    "  'options': ["
    "   {'name': 'scope', 'title': 'Stay on', 'type': 'choice', 'default': 'host', 'advanced': false, 'choices': ["
    "     {'value': 'host', 'title': 'the seeds` hosts'}, {'value': 'domain', 'title': 'the seeds` domains'},"
    "     {'value': 'any', 'title': 'the whole web'}]},"
    "   {'name': 'content', 'title': 'Text of a page', 'type': 'choice', 'default': 'main', 'choices': ["
    "     {'value': 'main', 'title': 'its main content'}, {'value': 'body', 'title': 'its whole body'}]},"
    "   {'name': 'include', 'title': 'Only addresses that match', 'type': 'text'},"
    "   {'name': 'exclude', 'title': 'No addresses that match', 'type': 'text'},"
    "   {'name': 'max_pages_per_host', 'title': 'Most pages of one host', 'type': 'integer', 'min': 1,"
    "    'max': 2147483647},"
    "   {'name': 'max_page_bytes', 'title': 'Most bytes of one page', 'type': 'integer', 'default': 16777216,"
    "    'min': 1, 'max': 67108864},"
    "   {'name': 'skip_traps', 'title': 'Skip crawler traps', 'type': 'boolean', 'default': true},"
    "   {'name': 'sitemaps', 'title': 'Read sitemaps', 'type': 'boolean', 'default': false},"
    "   {'name': 'keep_replies', 'title': 'Keep the pages, to export as WARC', 'type': 'boolean', 'default': false}]},"
    " {'name': 'graph', 'title': 'Uploaded graph', 'kind': 'graph', 'ids': 'Node ids', 'can_search': true,"
    "  'summary': 'An uploaded graph, to try strategies on.', 'options': ["
    "   {'name': 'graph', 'title': 'Graph', 'type': 'graph', 'required': true, 'advanced': false}]},"
    " {'name': 'node-api', 'title': 'Node API', 'kind': 'other', 'ids': 'Node ids',"
    "  'summary': 'A server of your own that answers GET /nodes/ID.', 'options': ["
    "   {'name': 'url', 'title': 'Address of the server', 'type': 'url', 'required': true, 'advanced': false}]}]";

json_t *built_in_describe(void)
{
    g_autofree char *text = g_strdelimit(g_strdelimit(g_strdup(descriptions), "'", '"'), "`", '\'');
    json_t *sources = json_loads(text, 0, nullptr), *source, *option;
    size_t index, option_index;
    json_array_foreach (sources, index, source) {
        json_object_update_missing_new(source, json_pack("{ss sn ss sb sn sn s[] sb}", "origin", "built-in", "example",
                                                         "expand", "all", "can_search", false, "prices", "page_sizes",
                                                         "secrets", "needs_contact", false));
        json_array_foreach (json_object_get(source, "options"), option_index, option)
            json_object_update_missing_new(option,
                                           json_pack("{snsbsb}", "default", "required", false, "advanced", true));
    }
    return sources;
}
