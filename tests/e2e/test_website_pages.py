"""What is read from a page, and how its URLs are merged into one node."""

import datetime
import gzip
import hashlib
import http.client
import io
import time
import types

import pytest

from sites import HTML, Crawl, get_requested_paths, make_page, make_redirect, site_fixture  # noqa: F401


def test_a_page_gives_its_title_language_text_and_links(daemon, site):
    server = site(
        {
            "/": make_redirect("/docs/start"),
            "/docs/start": (
                200,
                '<html lang="en-GB"><title>Otter &amp; co</title><script>otter</script>'
                '<h1>Rivers</h1><a href="next#part">The <b>next</b> page</a>',
                HTML,
            ),
            "/docs/next": make_page("An otter", "there", head='<base href="/other/">'),
            "/other/there": make_page("", head='<frameset><frame src="framed"></frameset>'),
            "/other/framed": (
                200,
                '<html><script src="s"/><p>otter</p></html>',
                {"Content-Type": "application/xhtml+xml"},
            ),
        }
    )
    crawl = Crawl(daemon, server)
    assert crawl.labels == {
        "/docs/start": "target",
        "/docs/next": "target",
        "/other/there": None,
        "/other/framed": "target",
    }
    node = crawl.get_node("/docs/start")
    assert (node["title"], node["attrs"]["language"], node["text"]) == ("Otter & co", "en-GB", "Rivers\nThe next page")


def test_any_charset_gives_the_same_text(daemon, site):
    russian = "Выдра живёт в реке и питается рыбой, а зимой она часто выходит на лёд. " * 3
    cases = {
        "/header": ("カワウソは川に住む", "shift_jis", "; charset=Shift_JIS", ""),
        "/meta": ("“café”", "cp1252", "", '<meta charset="ISO-8859-1">'),
        "/equiv": ("水獭", "gbk", "", '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">'),
        "/mark": ("Ωmega", "utf-16", "; charset=latin1", ""),
        "/bare": ("naïve", "utf-8", "", ""),
        "/unknown": ("façade", "utf-8", "; charset=nonsense", ""),
        "/detected": (russian.strip(), "koi8-r", "", ""),
    }
    server = site(
        {
            path: (200, f"{head}<p>{text}".encode(codec), {"Content-Type": "text/html" + declared})
            for path, (text, codec, declared, head) in cases.items()
        }
    )
    crawl = Crawl(daemon, server, *cases)
    assert {path: crawl.get_node(path)["text"] for path in cases} == {path: case[0] for path, case in cases.items()}


def test_robots_tags_are_obeyed(daemon, site):
    server = site(
        {
            "/": (
                200,
                '<a href="/paid" rel="nofollow">a</a><a href="/later" rel="nofollow">b</a><a href="/unlisted">c</a>'
                '<a href="/closed">d</a><a href="/header">e</a><a href="/for-another">f</a>',
                HTML,
            ),
            "/unlisted": make_page("otter", "/later", head='<meta name="ROBOTS" content="NOINDEX, follow">'),
            "/closed": make_page("otter", "/behind", head='<meta name="spoor" content="nofollow">'),
            "/header": (*make_page("otter", "/behind")[:2], {**HTML, "X-Robots-Tag": "none"}),
            "/for-another": (*make_page("otter too")[:2], {**HTML, "X-Robots-Tag": "otherbot: noindex"}),
            "/later": make_page("later"),
        }
    )
    crawl = Crawl(daemon, server)
    assert crawl.labels == {
        "/": "other",
        "/unlisted": None,
        "/closed": "target",
        "/header": None,
        "/for-another": "target",
        "/later": "other",
    }
    assert not crawl.get_node("/unlisted")["text"]
    assert crawl.reasons == dict.fromkeys(["/paid", "/behind"], "the link to it is marked nofollow")


def test_an_immediate_refresh_is_a_redirect_and_a_delayed_one_a_link(daemon, site):
    server = site(
        {
            "/": make_page("Moved", head='<meta http-equiv="refresh" content="0; URL=\'new\'">'),
            "/new": make_page("New", head='<meta http-equiv="Refresh" content="30;url=/next">'),
            "/next": make_page("Next", head='<meta http-equiv="refresh" content="1">'),
        }
    )
    assert Crawl(daemon, server).pages == ["/new", "/next"]


def test_urls_of_one_page_are_merged(daemon, site):
    article = make_page("An otter")
    server = site(
        {
            "/": make_page(
                "Home",
                "/a",
                "/a#top",
                "/x/../%61?utm_source=mail",
                "/old",
                "/copy",
                "/b?view=print",
                "/b",
                "/q?y=2&x=1",
                "/q?x=1&y=2&PHPSESSID=abc",
            ),
            "/a": article,
            "/copy": article,
            "/old": make_redirect("/older", 302),
            "/older": make_redirect("/a", 308),
            "/b": make_page("Bee"),
            "/b?view=print": make_page("Bee, for print", head='<link rel="canonical" href="/b">'),
            "/q?x=1&y=2": make_page("Query"),
        }
    )
    crawl = Crawl(daemon, server, "/", "/a")
    assert sorted(crawl.pages) == ["/", "/a", "/b", "/q?x=1&y=2"]
    assert crawl.status["targets"] == 1 and not crawl.reasons
    assert get_requested_paths(server).count("/a") == 1
    assert {crawl.get_node(path)["id"] for path in ("/old", "/older", "/copy")} == {server.url + "/a"}


@pytest.mark.parametrize("canonical, page_count", [("/", 9), ("/p0", 6)])
def test_one_canonical_url_on_every_page_does_not_lose_the_site(daemon, site, canonical, page_count):
    head = f'<link rel="canonical" href="{canonical}">'
    pages = {f"/p{i}": make_page(f"Page {i}", head=head) for i in range(8)}
    assert len(Crawl(daemon, site({"/": make_page("Home", *pages), **pages}), "/", "/p0").pages) == page_count


def test_links_of_a_duplicate_in_another_directory_are_followed(daemon, site):
    server = site(
        {
            "/": make_page("Home", "/v1/", "/v2/"),
            "/v1/": make_page("Manual", "news"),
            "/v2/": make_page("Manual", "news"),
            "/v1/news": make_page("Old"),
            "/v2/news": make_page("New"),
        }
    )
    assert sorted(Crawl(daemon, server, "/v1/", "/").pages) == ["/", "/v1/", "/v1/news", "/v2/news"]


def test_duplicates_and_scope_survive_a_restart(daemon, site):
    other = site(
        {
            "/": make_page("Other home", "/a"),
            "/a": make_page("Same", "/b"),
            "/b": make_page("Bee", "/copy", "/c"),
            "/copy": make_page("Same", "/b"),
            "/c": make_page("Sea"),
        }
    )
    server = site({"/": make_redirect(other.url + "/")})
    crawl = Crawl(daemon, server, budget={"nodes": 2})
    daemon.stop()
    daemon.restart()
    daemon.request_json("PATCH", crawl.session, {"budget": {"nodes": 10}})
    crawl.wait_until_finished()
    assert crawl.pages == [other.url + path for path in ("/", "/a", "/b", "/c")]


def test_sitemaps_supply_pages(daemon, site):
    pages = {"/": make_page("Home"), "/a?x=1&y=2": make_page("A"), "/b": make_page("B"), "/c": make_page("C")}
    server = site(pages)
    url, xml = server.url, {"Content-Type": "application/xml"}
    sitemap = (
        f"<?xml version='1.0'?><urlset><url><loc>\n{url}/a?x=1&amp;y=2 </loc></url><url><loc><![CDATA[{url}/b]]>"
        f"</loc></url><url><loc>{url}/private</loc></url><url><loc>http://127.0.0.9:9/</loc></url></urlset>"
    )
    pages["/robots.txt"] = 200, f"Sitemap: {url}/all.xml\nSitemap: {url}/gone.xml\nUser-agent: *\nDisallow: /private"
    parts = "".join(f"<sitemap><loc>{url}/{name}</loc></sitemap>" for name in ("one.xml.gz", "sitemap.txt"))
    pages["/all.xml"] = 200, f"<sitemapindex>{parts}</sitemapindex>", xml
    pages["/one.xml.gz"] = 200, gzip.compress(sitemap.encode()), {"Content-Type": "application/gzip"}
    pages["/sitemap.txt"] = 200, f"{url}/c\r\n", {"Content-Type": "text/plain"}

    crawl = Crawl(daemon, server, source={"sitemaps": True})
    assert sorted(crawl.pages) == ["/", "/a?x=1&y=2", "/b", "/c"]
    assert "robots.txt" in crawl.reasons["/private"] and "scope" in crawl.reasons["http://127.0.0.9:9/"]
    assert Crawl(daemon, server).pages == ["/"]
    pages["/bad.xml"] = 200, f"<urlset><url><loc>{url}/b</loc></url><url><loc>{url}/a?x=1&y=2</loc></url></urlset>", xml
    crawl = Crawl(daemon, server, "/bad.xml")
    assert (crawl.pages, crawl.status["cut_short"]) == (["/b"], 1)
    assert Crawl(daemon, server, "/sitemap.txt").pages == ["/c"]


@pytest.mark.parametrize(
    "path, content_type", [("/urllist.txt.gz", "application/x-gzip"), ("/map?page=1", "application/octet-stream")]
)
def test_a_sitemap_that_robots_names_may_have_any_path(daemon, site, path, content_type):
    pages = {"/": make_page("Home"), "/a": make_page("A"), "/b": make_page("B")}
    server = site(pages)
    pages["/robots.txt"] = 200, f"Sitemap: {server.url}{path}\nSitemap: {server.url}/index"
    pages[path] = 200, gzip.compress(f"{server.url}/a\n".encode()), {"Content-Type": content_type}
    pages["/index"] = 200, f"<sitemapindex><sitemap><loc>{server.url}/part</loc></sitemap></sitemapindex>", HTML
    pages["/part"] = 200, f"<urlset><url><loc>{server.url}/b</loc></url></urlset>", HTML
    assert sorted(Crawl(daemon, server, source={"sitemaps": True}).pages) == ["/", "/a", "/b"]


def test_bad_options_and_seeds_are_named(daemon):
    def get_error(seed="http://127.0.0.1:9/", **source):
        return daemon.assert_rejected(
            "POST",
            "sessions",
            {
                "source": {"type": "website", **source},
                "seeds": [seed],
                "judge": {"type": "regex", "pattern": "x"},
                "paused": True,
            },
        )

    assert "domain" in get_error(scope="domian")
    assert "not a regular expression" in get_error(include="(")
    assert "not a web address" in get_error("ftp://127.0.0.1/")
    assert "the limit is 2048" in get_error("http://127.0.0.1:9/" + "x" * 2030)
    detail = get_error("http://me:secret@127.0.0.1:9/")
    assert "password" in detail and "secret" not in detail


def read_warc_records(archive):
    stream = io.BytesIO(archive)
    while version := stream.readline():
        assert version == b"WARC/1.1\r\n"
        headers = http.client.parse_headers(stream)
        yield headers, stream.read(int(headers["Content-Length"]))
        assert stream.read(4) == b"\r\n\r\n"


@pytest.mark.parametrize("name, unpack", [("warc", bytes), ("warc.gz", gzip.decompress)])
def test_stored_responses_are_exported_as_warc(daemon, site, name, unpack):
    body = "<p>caf\xe9 \0<a href=film>film</a>".encode("latin1")
    server = site(
        {
            "/": make_redirect("/home"),
            "/home": (200, gzip.compress(body), {**HTML, "Content-Encoding": "gzip"}),
            "/film": (200, "frames", {"Content-Type": "video/mp4"}),
        }
    )
    crawl = Crawl(daemon, server, source={"keep_replies": True})
    (info, _), *records = read_warc_records(unpack(daemon.request("GET", f"{crawl.session}/export?format={name}").body))
    assert info["WARC-Type"] == "warcinfo" and len({headers["WARC-Record-ID"] for headers, _ in records}) == 4

    responses = {}
    for headers, block in records:
        response = http.client.HTTPResponse(types.SimpleNamespace(makefile=lambda mode, block=block: io.BytesIO(block)))
        response.begin()
        payload = response.read()
        assert headers["WARC-Payload-Digest"] == "sha256:" + hashlib.sha256(payload).hexdigest()
        assert abs(datetime.datetime.fromisoformat(headers["WARC-Date"]).timestamp() - time.time()) < 600
        assert not response.headers["Content-Encoding"]
        responses[crawl.shorten_url(headers["WARC-Target-URI"])] = response.status, payload, "WARC-Truncated" in headers
    assert responses == {
        "/robots.txt": (404, b"", False),
        "/": (301, b"", False),
        "/home": (200, body, False),
        "/film": (200, b"", True),
    }
    assert "keep_replies" in daemon.assert_rejected(
        "GET", f"{Crawl(daemon, server).session}/export?format={name}", status=409
    )
