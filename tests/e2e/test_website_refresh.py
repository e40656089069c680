"""Refreshing a website: conditional requests, and the dates of sitemaps and feeds."""

import json
import zlib

import pytest

from sites import (
    HTML,
    Crawl,
    get_requested_paths,
    make_article,
    make_page,
    make_redirect,
    make_sentences,
    make_word,
    site_fixture,  # noqa: F401
)


def refresh_session(crawl, server, body=None):
    """Returns the change of each page in the new run."""
    server.requests.clear()
    run = crawl.daemon.post(f"{crawl.session}/refresh", body)["run"]
    crawl.wait_until_finished()
    export = crawl.daemon.request("GET", f"{crawl.session}/export?format=jsonl&since_run={run}")
    return {crawl.shorten_url(node["id"]): node["change"] for node in map(json.loads, export.text.splitlines())}


@pytest.mark.parametrize("validator, condition", [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_only_a_change_of_the_main_content_counts(daemon, site, validator, condition):
    def respond(request):
        status, body, headers = pages.get(request.path, (404, "", HTML))
        version = f'"{zlib.crc32(body.encode())}"'
        if status == 200 and request.headers[condition] == version:
            unmodified_paths.append(request.path)
            return 304, ""
        return status, body, {**headers, validator: version}

    def make_report(seed, *links, sidebar="Buy now"):
        return make_article("Report", f"<p>{make_sentences(seed, 20)}</p>", *links, sidebar=sidebar)

    paths, unmodified_paths = ["/same", "/sidebar", "/edited", "/removed", "/moved"], []
    pages = {"/": make_report("/", *paths), **{path: make_report(path) for path in paths}}
    server = site({}, respond)
    crawl = Crawl(daemon, server)
    pages["/sidebar"] = make_report("/sidebar", "/added", sidebar="Buy later")
    pages["/edited"] = make_article("Report", f"<p>An otter. {make_sentences(1, 20)}</p>")
    pages["/added"], pages["/moved"] = make_report("/added"), make_redirect("/same")
    del pages["/removed"]
    assert refresh_session(crawl, server) == {
        "/edited": "changed",
        "/added": "new",
        "/removed": "gone",
        "/moved": "gone",
    }
    assert sorted(unmodified_paths) == ["/", "/same"] and crawl.labels["/edited"] == "target"
    unmodified_paths.clear()
    assert not refresh_session(crawl, server)
    assert sorted(unmodified_paths) == ["/", "/added", "/edited", "/same", "/sidebar"]


@pytest.mark.parametrize(
    "document, entry, dates",
    [
        (
            "<urlset>{}</urlset>",
            "<url><lastmod>{1}</lastmod><loc>{0}</loc></url>",
            ["2001-01-01", "2090-01-01T10:00:00Z"],
        ),
        (
            "<rss>{}</rss>",
            "<item><link>{}</link><pubDate>{}</pubDate></item>",
            ["1 Jan 2001 10:00 GMT", "1 Jan 2090 10:00 GMT"],
        ),
    ],
)
def test_a_page_that_is_reported_as_modified_is_checked_early(daemon, site, document, entry, dates):
    paths = [f"/{make_word(number)}" for number in range(12)]
    pages = {path: make_page(path) for path in paths}
    server = site(pages)
    entries = "".join(entry.format(server.url + path, dates[path == paths[7]]) for path in paths)
    pages["/list.xml"] = 200, document.format(entries), {"Content-Type": "application/xml"}
    crawl = Crawl(daemon, server, "/list.xml", concurrency=1)
    refresh_session(crawl, server)
    checked_paths = [path for path in get_requested_paths(server) if path in paths]
    assert checked_paths[0] == paths[7] and len(checked_paths) == len(paths)
