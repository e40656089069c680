"""Text and links of random tag soup, against html5lib's reading of it."""

import random
import re
from urllib.parse import urljoin

import html5lib

from sites import HTML, Crawl, site_fixture  # noqa: F401

FRAGMENTS = [
    "<p>",
    "</p>",
    "<div class='a>b'>",
    "</div>",
    "<b>",
    "</b>",
    "<ul><li>",
    "<li>",
    "</ul>",
    "<br/>",
    "</a>",
    "<!-- <a href=no> -->",
    "<script>write('</div><a href=no>')</script >",
    "<style>p > a {}</STYLE>",
    " < ",
    ">",
    "'",
    "&amp;",
    "&notin;",
    "&check;",
    "&copy ",
    "<!-->",
    "<textarea><a href=no>&lt;</textarea>",
    "<h2>",
    "</h3>",
    "<dd>",
    "&#x263a;",
    "& ",
    " ",
    "word",
    "é",
    "<a href=one>",
    "<td>",
    "<section>",
    "</html>",
    "<A x='<a href=no>' HREF = 'two'>",
    '<a href="three?a=1&copy=2&amp;d=3">',
]
LONG_FRAGMENTS = [
    "<!--" + "水-" * 1100 + "-->",
    "<script>" + "水<" * 1100 + "</script>",
    "水x" * 1100,
    f"<i title='{'水x' * 1100}'>",
]


def iterate_visible_text(element):
    if isinstance(element.tag, str) and element.tag not in ("script", "style"):
        yield element.text or ""
        for child in element:
            yield from iterate_visible_text(child)
    yield element.tail or ""


def test_soup_is_read_as_html5lib_reads_it(daemon, site):
    rng = random.Random(5)
    soups = {
        f"/{number}/": f"<body>page {number} " + "".join(rng.choices(FRAGMENTS + LONG_FRAGMENTS, k=25))
        for number in range(150)
    }
    server = site(
        {path: (200, soup, {"Content-Type": HTML["Content-Type"] + "; charset=utf-8"}) for path, soup in soups.items()}
    )
    crawl = Crawl(daemon, server, *soups, strategy="bfs", source={"content": "body"})
    linked = set()
    for path, soup in soups.items():
        body = html5lib.parse(soup, namespaceHTMLElements=False).find("body")
        assert re.sub(r"\s", "", crawl.get_node(path)["text"]) == re.sub(
            r"\s", "", "".join(iterate_visible_text(body))
        ), soup
        linked |= {urljoin(path, anchor.get("href")) for anchor in body.iter("a") if anchor.get("href")}
    assert len(linked) > 50 and set(crawl.reasons) == linked
