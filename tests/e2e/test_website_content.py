"""Main content, the keyword judge, PDFs, plain text and feeds in a crawl."""

import datetime
import time

import pytest

from sites import HTML, Crawl, make_article, make_page, make_pdf, make_sentences, make_word, site_fixture  # noqa: F401

KEYWORDS = {"type": "regex", "keywords": ["otter"]}
ADVERTISEMENT = "<p>Adopt an otter today, and get a free otter calendar with your first otter donation.</p>"


def make_paragraphs(seed, count=3):
    return "".join(f"<p>{make_sentences(f'{seed} {index}')}</p>" for index in range(count))


def test_a_sidebar_makes_no_target_unless_the_body_is_read(daemon, site):
    paths = [f"/{make_word(number)}" for number in range(6)]
    pages = {path: make_article("News", make_paragraphs(path), *paths, sidebar=ADVERTISEMENT) for path in paths}
    pages["/"] = make_article("News", f"<p>An otter was seen. {make_sentences(0)}</p>", *paths, sidebar=ADVERTISEMENT)
    server = site(pages)
    crawl = Crawl(daemon, server)
    assert crawl.labels == {"/": "target", **dict.fromkeys(paths, "other")}
    assert crawl.get_node(paths[0])["text"].endswith(make_sentences(f"{paths[0]} 2"))
    crawl = Crawl(daemon, server, source={"content": "body"})
    assert crawl.labels == dict.fromkeys(pages, "target")
    assert crawl.get_node("/")["title"] == "News | Daily" and "Copyright" in crawl.get_node("/")["text"]


def test_a_page_has_its_metadata(daemon, site):
    head = '<meta name="author" content="Ann Lee"><meta property="article:published_time" content="2021-03-04T10:00Z">'
    attrs = Crawl(daemon, site({"/": make_article("Rivers", make_paragraphs(1), head=head)})).get_node("/")["attrs"]
    assert abs(datetime.datetime.fromisoformat(attrs["fetched_at"]).timestamp() - time.time()) < 600
    expected = {
        "title": "Rivers",
        "author": "Ann Lee",
        "date": "2021-03-04",
        "language": "en",
        "content_type": "text/html",
    }
    assert {key: attrs[key] for key in expected} == expected


def test_a_paragraph_that_recurs_across_the_site_is_removed_after_a_restart_too(daemon, site):
    repeated = "The otter trust has paid for this report, and it has checked the figures that are given in it."

    def respond(request):
        number = int(request.path[1:])
        content = f"{make_paragraphs(number, 1)}<p>{repeated}</p>{make_paragraphs(-number)}"
        return make_article("Report", content, f"/{number + 1}")

    crawl = Crawl(daemon, site({"/": (404, "")}, respond), "/1", budget={"nodes": 5})
    daemon.stop()
    daemon.restart()
    daemon.request_json("PATCH", crawl.session, {"budget": {"nodes": 6}})
    crawl.wait_until_finished()
    assert list(crawl.labels.values()) == ["target"] * 3 + ["other"] * 3
    assert f"{make_sentences('6 0')}\n{make_sentences('-6 0')}" in crawl.get_node("/6")["text"]


def test_keywords_select_and_sort_pages_that_are_about_them(daemon, site):
    index = "".join(f'<li><a href="/missing">The otter in the year {year}</a>' for year in range(1900, 1990))
    pages = {
        "/mention": make_article("Rivers", f"{make_paragraphs(1, 9)}<p>An otter was seen. {make_sentences(1)}</p>"),
        "/index": make_article("Index", f"<ul>{index}</ul>"),
        "/title": make_article("The otter returns", make_paragraphs(2, 9)),
        "/topic": make_article(
            "Rivers", "".join(f"<p>Otters swim. {make_sentences(i, 3)} The otter.</p>" for i in range(9))
        ),
        "/short": make_page("A note on an otter."),
    }
    server = site(pages)
    crawl = Crawl(daemon, server, *pages, judge=KEYWORDS)
    assert {path for path, label in crawl.labels.items() if label == "target"} == {"/title", "/topic", "/short"}
    nodes = daemon.get(f"{crawl.session}/nodes?label=target&sort=match")["nodes"]
    assert crawl.shorten_url(nodes[-1]["id"]) == "/title" and nodes[0]["match_score"] > nodes[-1]["match_score"] >= 0.5
    for judge in {**KEYWORDS, "min_matches": 1}, {"type": "regex", "pattern": "otter"}:
        labels = Crawl(daemon, server, *pages, judge=judge).labels
        assert labels["/mention"] == labels["/title"] == "target"


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream"])
def test_a_pdf_has_text_title_and_links(daemon, site, content_type):
    pages = {"/": make_page("Home", "/report.pdf", "/broken.pdf"), "/a": make_page("A"), "/b": make_page("B")}
    server = site(pages)
    pdf = make_pdf("Census <2019> & more", ["The otter count: 1 < 2.", f"See {server.url}/b."], server.url + "/a")
    pages["/report.pdf"] = 200, pdf, {"Content-Type": content_type}
    pages["/broken.pdf"] = 200, pdf[:100], {"Content-Type": content_type}
    crawl = Crawl(daemon, server)
    assert crawl.labels == {"/": "other", "/report.pdf": "target", "/a": "other", "/b": "other"}
    assert crawl.reasons == {"/broken.pdf": "the PDF is damaged or needs a password"}
    node = crawl.get_node("/report.pdf")
    assert (node["title"], node["text"]) == ("Census <2019> & more", f"The otter count: 1 < 2. See {server.url}/b.")
    assert [node["attrs"][key] for key in ("author", "date", "content_type")] == [
        "Field Station",
        "2019-05-06",
        "application/pdf",
    ]


def test_plain_text_has_text_title_and_links(daemon, site):
    pages = {"/a_(b)": make_page("A")}
    server = site(pages)
    text = f"Otter notes\n===========\n\n    <b>x</b> &amp; y\n(see {server.url}/a_(b))."
    pages["/"] = 200, text.encode("utf-16"), {"Content-Type": "text/plain"}
    crawl = Crawl(daemon, server)
    assert crawl.labels == {"/": "target", "/a_(b)": "other"}
    assert (crawl.get_node("/")["title"], crawl.get_node("/")["text"]) == ("Otter notes", text)


FEEDS = {
    "application/rss+xml": """<?xml version="1.0"?><rss version="2.0"><channel><title>News</title><link>{site}/</link>
        <item><title>First</title><link>{site}/a?x=1&amp;y=2</link><description>&lt;p&gt;otter</description></item>
        <item><title>Second</title><guid>{site}/b</guid></item></channel></rss>""",
    "application/atom+xml": """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
        <link rel="self" href="/x"/>
        <link href="{site}/"/><entry><title>First</title><link rel="replies" href="/x"/>
        <link href="{site}/a?x=1&amp;y=2"/>
        </entry><entry><title>Second</title><link rel="alternate" href="{site}/b"/></entry></feed>""",
    "text/html": """<rdf:RDF xmlns:rdf="r"><channel><title>News</title><link>{site}/</link></channel><!-- <rss -->
        <item><link>{site}/a?x=1&amp;y=2</link></item><item><link>{site}/b</link></item></rdf:RDF>""",
}


@pytest.mark.parametrize("content_type", FEEDS)
def test_a_feed_works_as_a_link_and_as_a_seed_on_another_host(daemon, site, content_type):
    head = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    pages = {"/": make_page("Home", head=head), "/a?x=1&y=2": make_page("A"), "/b": make_page("B")}
    server = site(pages)
    pages["/feed"] = 200, FEEDS[content_type].format(site=server.url), {"Content-Type": content_type}
    crawl = Crawl(daemon, server)
    assert crawl.labels == {"/": "other", "/feed": None, "/a?x=1&y=2": "other", "/b": "other"} and not crawl.reasons
    assert crawl.get_node("/feed")["title"] == "News"
    feed_url = site(pages).url + "/feed"
    assert sorted(Crawl(daemon, server, feed_url).pages) == ["/a?x=1&y=2", "/b", feed_url]


def test_a_malformed_feed_is_read_up_to_the_error(daemon, site):
    feed = "<rss><channel><item><link>/a</link></item><item><title>&nbsp;<</title></item></channel></rss>"
    crawl = Crawl(daemon, site({"/": (200, feed, {"Content-Type": "text/xml"}), "/a": make_page("A")}))
    assert crawl.pages == ["/", "/a"] and "malformed after entry 1" in crawl.reasons["/"]


def test_a_page_that_is_empty_without_javascript_is_listed(daemon, site):
    shell = (
        200,
        '<title>App</title><noscript>Turn scripts on.</noscript><div id="root"></div><script src="s"></script>',
        HTML,
    )
    crawl = Crawl(
        daemon, site({"/": make_page("Home", "/a", "/b", head="<script></script>"), "/a": shell, "/b": shell})
    )
    assert crawl.labels == {"/": "other", "/a": None, "/b": None}
    assert crawl.reasons == dict.fromkeys(["/a", "/b"], "it is empty without JavaScript")
