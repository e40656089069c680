"""Traps and harmful pages cost a few fetches, and the crawl continues."""

import calendar
import gzip
import hashlib
import time
from urllib.parse import quote

import pytest

from sites import HTML, Crawl, get_requested_paths, make_page, make_redirect, make_word, site_fixture  # noqa: F401


def respond_with_month(request):
    month = int(request.path.rpartition("=")[2])
    return make_page(
        f"No otter in {calendar.month_name[month % 12 + 1]} {month // 12}", f"?m={month + 1}", f"?m={month - 1}"
    )


def respond_with_day(request):
    year, day = map(int, request.path.split("/")[2:])
    return make_page(f"Day {day} of {year}", f"/events/{year}/{day + 1}", f"/events/{year + 1}/{day}")


def respond_with_session_id(request):
    token = hashlib.sha1(request.path.encode()).hexdigest()
    return make_page(f"Welcome, visitor {token}", f"/shop/{token}/cart", f"/shop/{token[::-1]}/cart")


def respond_with_filters(request):
    return make_page(
        make_word(len(request.path) * 7919 + sum(request.path.encode())),
        *(f"{request.path}&{name}=on" for name in "abcdefghijkl" if f"&{name}=" not in request.path),
    )


def respond_with_directory(request):
    return make_page(make_word(len(request.path)), "more/")


def respond_with_number(request):
    number = int(request.path[6:])
    return make_page(f"Item {number}", f"/item/{number + 1}")


@pytest.mark.parametrize(
    "trap, entry, max_page_count",
    [
        (respond_with_month, "/when?m=24300", 35),
        (respond_with_day, "/events/2024/1", 35),
        (respond_with_session_id, "/shop/0a1b2c3d4e/cart", 35),
        (respond_with_filters, "/list?sort=new", 60),
        (respond_with_directory, "/more/", 3),
        (respond_with_number, "/item/1", 130),
    ],
)
def test_a_trap_is_abandoned(daemon, site, trap, entry, max_page_count):
    crawl = Crawl(
        daemon, site({"/": make_page("Home", entry, "/real"), "/real": make_page("Real")}, trap), budget={"nodes": 300}
    )
    assert crawl.status["stop_reason"] == "exhausted"
    assert "/real" in crawl.pages and len(crawl.pages) - 2 <= max_page_count
    assert any("trap" in reason for reason in crawl.reasons.values())


@pytest.mark.parametrize("escape", [str, lambda url: quote(url, safe="")])
@pytest.mark.parametrize("shows_url, page_count", [(False, 30), (True, 10)])
def test_links_that_echo_their_page_are_abandoned(daemon, site, escape, shows_url, page_count):
    def respond(request):
        path = request.path.partition("?")[0]
        links = [request.path + "?&"["?" in request.path] + "lang=en", f"/login?next={escape(request.path)}"]
        return make_page(request.path if shows_url else path, *links, *(real_paths if path == "/" else ["/"]))

    real_paths = [f"/{make_word(number)}" for number in range(page_count)]
    crawl = Crawl(daemon, site({}, respond), budget={"nodes": 500})
    assert set(real_paths) < set(crawl.pages) and crawl.status["spent"]["requests"] <= 60


def test_a_parameter_that_adds_content_to_every_page_is_followed(daemon, site):
    def respond(request):
        return make_page(make_word(sum(request.path.encode())), *([] if "?" in request.path else ["?page=2"]))

    paths = [f"/{make_word(number)}" for number in range(20)]
    assert len(Crawl(daemon, site({"/": make_page("Home", *paths)}, respond)).pages) == 41


def test_traps_can_be_followed_on_purpose(daemon, site):
    crawl = Crawl(daemon, site({}, respond_with_month), "/when?m=1", source={"skip_traps": False}, budget={"nodes": 60})
    assert len(crawl.pages) == 60


def test_long_series_of_real_pages_are_not_traps(daemon, site):
    def respond(request):
        kind, number = request.path[1:].split("?n=")
        following = [f"?n={int(number) + 1}"] if int(number) < 60 else []
        return {
            "thread": make_page(make_word(number), *following),
            "reading": make_page(f"{number} mm of rain"),
            "archive": make_page("Archive", *following, f"/reading?n={number}"),
        }[kind]

    assert len(Crawl(daemon, site({}, respond), "/thread?n=1", "/archive?n=1").pages) == 180


def make_stream(content_type, chunk, pause=0.0):
    def respond(request):
        request.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode())
        for _ in range(2000):
            request.wfile.write(chunk)
            time.sleep(pause)

    return respond


def test_harmful_responses_fail_only_their_nodes(daemon, site):
    streams = {
        "/endless": make_stream("text/html", b"<p>more" * 10000),
        "/film": make_stream("video/mp4", b"0" * 100, 0.5),
    }
    pages = {
        "/bomb": (200, gzip.compress(b" " * (40 << 20), 1), {**HTML, "Content-Encoding": "gzip"}),
        "/loop": make_redirect("/loop2"),
        "/loop2": make_redirect("/loop"),
        "/nowhere": make_redirect("ftp://127.0.0.1/"),
        "/binary": (200, b"\x89PNG\0\0"),
        **{f"/hop{i}": make_redirect(f"/hop{i + 1}") for i in range(11)},
        "/hop11": make_page("Too far"),
        **{f"/step{i}": make_redirect(f"/step{i + 1}") for i in range(10)},
        "/step10": make_page("Far"),
    }
    expected = {
        "/endless": "limit",
        "/bomb": "limit",
        "/film": "video/mp4",
        "/loop": "loop",
        "/nowhere": "no web address",
        "/binary": "binary",
        "/hop0": "more than 10",
    }
    server = site(
        {"/": make_page("Home", *expected, "/step0"), **pages}, lambda request: streams[request.path](request)
    )
    crawl = Crawl(daemon, server)
    assert crawl.pages == ["/", "/step10"]
    assert {
        path: expected_reason for path, expected_reason in expected.items() if expected_reason in crawl.reasons[path]
    } == expected


@pytest.mark.slow
def test_a_slowly_sent_page_times_out(daemon, site):
    server = site(
        {"/": make_page("Home", "/drip", "/next"), "/next": make_page("Next")}, make_stream("text/html", b"x", 0.05)
    )
    crawl = Crawl(daemon, server, source={"timeout_ms": 1000, "retry_seconds": 1})
    assert crawl.pages == ["/", "/next"] and "/drip" in crawl.reasons


def test_a_page_may_be_as_large_as_the_limit(daemon, site):
    server = site({"/fits": (200, "a" * 5000, HTML), "/over": (200, "b" * 5001, HTML)})
    crawl = Crawl(daemon, server, "/fits", "/over", source={"max_page_bytes": 5000})
    assert (crawl.pages, list(crawl.reasons)) == (["/fits"], ["/over"])


def test_markup_that_stalls_other_parsers_is_read(daemon, site):
    bodies = {
        "/nested": "<div>" * 50000,
        "/attributes": "<a " + " ".join(f"a{i}=1" for i in range(400000)) + ">",
        "/unclosed": "<script><!--</script>" * 50000,
        "/references": "&" * 50000 + "&#" + "9" * 50000,
    }
    server = site({path: (200, f"{body} otter {path}", HTML) for path, body in bodies.items()})
    crawl = Crawl(daemon, server, *bodies)
    assert crawl.labels == dict.fromkeys(bodies, "target")


def test_long_urls_are_skipped(daemon, site):
    pages = {}
    server = site(pages, lambda request: make_page("Long"))
    fits = "/" + "a" * (2048 - len(server.url) - 1)
    pages["/"] = make_page("Home", fits, fits + "a")
    crawl = Crawl(daemon, server)
    assert crawl.pages == ["/", fits] and list(crawl.reasons.values()) == ["the URL has over 2048 bytes"]


def test_a_pattern_that_backtracks_fails_one_page(daemon, site):
    backtracking_text = "a" * 60 + "!"
    server = site(
        {
            "/": make_page("Home", "/text", "/link", "/fine"),
            "/text": make_page(backtracking_text),
            "/link": make_page("Link", "/" + backtracking_text),
            "/fine": make_page("Fine"),
        }
    )
    crawl = Crawl(daemon, server, source={"exclude": "(a|aa)+$"}, judge={"type": "regex", "pattern": "(a|aa)+$"})
    assert sorted(crawl.pages) == ["/", "/fine"]
    assert "backtracks" in crawl.reasons["/text"] and "backtracks" in crawl.reasons["/link"]


@pytest.mark.slow
@pytest.mark.parametrize("excess, expected_reason", [(0, "with 0 URLs"), (1, "over 50 MiB")])
def test_a_sitemap_may_not_inflate_past_its_limit(daemon, site, excess, expected_reason):
    server = site(
        {"/": make_page("Home"), "/sitemap.xml.gz": (200, gzip.compress(b"<urlset/>".ljust((50 << 20) + excess), 1))}
    )
    assert expected_reason in Crawl(daemon, server, "/", "/sitemap.xml.gz").reasons["/sitemap.xml.gz"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [50000, 50001])
def test_a_sitemap_is_read_up_to_its_limit(daemon, site, count):
    pages = {}
    server = site(pages, lambda request: make_page("Page"))
    pages["/sitemap.txt"] = 200, "".join(f"{server.url}/p{i}\n" for i in range(count)), {"Content-Type": "text/plain"}
    status = Crawl(daemon, server, "/sitemap.txt", budget={"nodes": 1}).status
    assert (status["frontier"], status["cut_short"]) == (49999, count - 50000)
    assert len(get_requested_paths(server)) == 3
