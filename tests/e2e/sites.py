"""Small websites on loopback, for the website tests."""

import random
from urllib.parse import quote

import pytest

HTML = {"Content-Type": "text/html"}


def make_page(text="", *links, head=""):
    """A link is an href, or (href, anchor text)."""
    pairs = [link if isinstance(link, tuple) else (link, "more") for link in links]
    anchors = "".join(f'<li><a href="{href}">{anchor_text}</a>' for href, anchor_text in pairs)
    return 200, f"<!doctype html>{head}<p>{text}</p><ul>{anchors}</ul>", HTML


def make_redirect(location, status=301):
    return status, "", {"Location": location}


def make_word(number):
    """A different word, without digits, for each number."""
    return "w" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


class Crawl:
    """A website session that has run to its end. Ids on the first seed's server are given as paths."""

    def __init__(self, daemon, server, *seeds, source=None, wait=True, **spec):
        self.daemon, self.origin = daemon, server.url
        self.session = daemon.start_session(
            **{
                "source": {"type": "website", "per_host": {"delay_ms": 0}, **(source or {})},
                "seeds": [server.url + seed if seed.startswith("/") else seed for seed in seeds or ["/"]],
                "judge": {"type": "regex", "pattern": "otter"},
                **spec,
            }
        )
        if wait:
            self.wait_until_finished()

    def wait_until_finished(self):
        self.status = self.daemon.wait_for_state(self.session)
        assert self.status["state"] == "finished", self.status

    def shorten_url(self, url):
        return url.removeprefix(self.origin) if url.startswith(self.origin + "/") else url

    @property
    def labels(self):
        return {self.shorten_url(step["node"]): step["label"] for step in self.daemon.get_steps(self.session)}

    @property
    def pages(self):
        return [self.shorten_url(step["node"]) for step in self.daemon.get_steps(self.session)]

    @property
    def reasons(self):
        failures = self.daemon.get(f"{self.session}/failures?limit=1000")["failures"]
        return {self.shorten_url(failure["id"]): failure["reason"] for failure in failures}

    def get_node(self, path):
        return self.daemon.get(f"{self.session}/node?id={quote(self.origin + path, safe='')}")


@pytest.fixture(name="site")
def site_fixture(start_server):
    """site(pages) serves a dict of responses by path, and for other paths fallback(request), or 404."""

    def start_site(pages, fallback=lambda request: (404, ""), **options):
        return start_server(
            lambda request: (
                pages[request.path]
                if request.path in pages
                else (404, "")
                if request.path == "/robots.txt"
                else fallback(request)
            ),
            **options,
        )

    return start_site


def get_requested_paths(server):
    return [request.path for request in server.requests]


def make_sentences(seed, sentence_count=8):
    """A paragraph of English sentences that differs for each seed."""
    rng = random.Random(seed)
    subjects = ["The river", "A survey of the valley", "The local council", "Each spring, the water", "The new report"]
    verbs = ["has changed", "is likely to affect", "was compared with", "depends on", "could not explain"]
    objects = ["the number of fish", "the banks near the old mill", "what farmers grow", "the price of land"]
    endings = ["since the last flood", "in most years", "although few people noticed", "as the records show"]
    return " ".join(" ".join(map(rng.choice, (subjects, verbs, objects, endings))) + "." for _ in range(sentence_count))


def make_article(title, content, *links, sidebar="", head=""):
    """A page with a menu, a sidebar and a footer around `content`, which is HTML."""
    menu = "".join(f'<li><a href="{href}">Section {index}</a></li>' for index, href in enumerate(links))
    html = f"""<!doctype html><html lang="en"><head><title>{title} | Daily</title>{head}</head><body>
        <div class="top-bar"><a href="/">Daily</a><ul class="menu">{menu}</ul></div>
        <div class="wrapper"><div class="post"><h1>{title}</h1>{content}</div><div class="sidebar">{sidebar}</div></div>
        <div class="footer"><p>Copyright 2020 Daily. All rights reserved.</p></div></body></html>"""
    return 200, html, HTML


def make_pdf(title, lines, link):
    """A one-page PDF whose first line is a link annotation."""
    text = "BT /F1 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Annots [5 0 R] "
        "/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
        f"<< /Type /Annot /Subtype /Link /Rect [50 695 200 712] /A << /S /URI /URI ({link}) >> >>",
        f"<< /Title ({title}) /Author (Field Station) /CreationDate (D:20190506120000Z) >>",
    ]
    pdf, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(pdf):010} 00000 n \n"
        pdf += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{len(pdf)}\n%%EOF\n"
    return f"{pdf}xref\n0 7\n{table}{trailer}".encode()
