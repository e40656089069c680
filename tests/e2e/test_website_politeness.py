"""robots.txt, pacing, scope and caps."""

import itertools
import time

import pytest

from harness import wait_until
from sites import Crawl, get_requested_paths, make_page, make_redirect, site_fixture  # noqa: F401

# Arrival times at a Python server are a little noisy.
TOLERANCE_SECONDS = 0.05


def get_intervals(server):
    times = [request.time for request in server.requests]
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def test_disallowed_pages_are_never_asked_for(daemon, site):
    server = site(
        {
            "/robots.txt": (200, "User-agent: *\nDisallow: /\n\nUser-agent: Spoor\nDisallow: /private\n"),
            "/": make_page("Home", "/private/a", "/door", "/open"),
            "/door": make_redirect("/private/b"),
            "/open": make_page("Open"),
        }
    )
    crawl = Crawl(daemon, server, "/", "/private/seed", source={"per_host": {"delay_ms": 0, "concurrency": 8}})
    assert sorted(get_requested_paths(server)) == ["/", "/door", "/open", "/robots.txt"]
    assert server.requests[0].headers["User-Agent"].lower().startswith("spoor")
    assert {path for path, reason in crawl.reasons.items() if "robots.txt" in reason} == {
        "/private/a",
        "/private/seed",
        "/door",
    }


@pytest.mark.parametrize("response", [(403, "User-agent: *\nDisallow: /"), make_redirect("/robots.txt")])
def test_a_robots_file_that_is_unavailable_allows_everything(daemon, site, response):
    assert Crawl(daemon, site({"/robots.txt": response, "/": make_page("Home")})).pages == ["/"]


def test_a_failing_robots_file_disallows_the_site_until_it_succeeds(daemon, site):
    pages = {"/robots.txt": (503, "", {"Retry-After": "1"}), "/": make_page("Home")}
    server = site(pages)
    crawl = Crawl(daemon, server, wait=False)
    wait_until(lambda: len(server.requests) >= 2)
    assert set(get_requested_paths(server)) == {"/robots.txt"} and get_intervals(server)[0] > 1 - TOLERANCE_SECONDS
    pages["/robots.txt"] = 200, ""
    crawl.wait_until_finished()
    assert crawl.pages == ["/"]


def test_robots_files_are_followed_through_redirects_and_read_for_each_host(daemon, site):
    other = site({"/rules": (200, "User-agent: *\nDisallow: /a"), "/robots.txt": (200, "User-agent: *\nDisallow: /b")})
    hops = {f"/hop{i}": make_redirect(f"/hop{i + 1}") for i in range(4)}
    server = site(
        {
            "/robots.txt": make_redirect("/hop0"),
            **hops,
            "/hop4": make_redirect(other.url + "/rules"),
            "/": make_page("Home", "/a", "/b"),
            "/b": make_redirect(other.url + "/b"),
        }
    )
    crawl = Crawl(daemon, server, source={"scope": "any"})
    assert crawl.pages == ["/"] and set(crawl.reasons) == {"/a", "/b"}
    assert get_requested_paths(other) == ["/rules", "/robots.txt"]


def test_a_long_robots_file_is_read_up_to_its_limit(daemon, site):
    start, rule = "User-agent: *\n#", "\nDisallow: /a\nDisallow: /"
    text = start + "x" * (512 * 1024 - len(start) - len(rule)) + rule + "cut\nDisallow: /b\n"
    server = site({"/robots.txt": (200, text), "/": make_page("Home", "/a", "/b"), "/b": make_page("Bee")})
    assert Crawl(daemon, server).pages == ["/", "/b"]


def test_sessions_share_one_request_a_second_by_default(daemon, site):
    server = site({"/": make_page("Home")})
    for crawl in [Crawl(daemon, server, source={"per_host": None}, wait=False) for _ in range(2)]:
        crawl.wait_until_finished()
    assert len(server.requests) == 4 and min(get_intervals(server)) > 1 - TOLERANCE_SECONDS


def test_crawl_delay_and_retry_after_are_obeyed(daemon, site):
    throttled = [(429, "", {"Retry-After": "1"})]
    server = site(
        {"/robots.txt": (200, "User-agent: *\nCrawl-delay: 0.3"), "/": make_page("Home", "/busy")},
        lambda request: throttled.pop() if throttled else make_page("Ready"),
    )
    assert Crawl(daemon, server, source={"per_host": {"delay_ms": 0, "concurrency": 4}}).pages == ["/", "/busy"]
    assert min(get_intervals(server)) > 0.3 - TOLERANCE_SECONDS and get_intervals(server)[-1] > 1 - TOLERANCE_SECONDS


def test_other_hosts_are_fetched_while_one_is_delayed(daemon, site):
    slow = site({"/robots.txt": (200, "User-agent: *\nCrawl-delay: 3600"), "/": make_page("Slow")})
    pages = {f"/p{i}": make_page(f"Page {i}") for i in range(5)}
    fast = site({"/": make_page("Home", *pages), **pages})
    crawl = Crawl(daemon, fast, slow.url, "/", concurrency=1, wait=False)
    wait_until(lambda: len(crawl.pages) == 6)
    assert get_requested_paths(slow) == ["/robots.txt"]


@pytest.mark.parametrize("concurrency", [None, 2])
def test_concurrent_requests_to_a_host_are_limited(daemon, site, concurrency):
    active_paths, active_counts = set(), []

    def respond_slowly(request):
        active_paths.add(request.path)
        active_counts.append(len(active_paths))
        time.sleep(0.2)
        active_paths.remove(request.path)
        return make_page(request.path)

    server = site({}, respond_slowly)
    Crawl(daemon, server, "/a", "/b", "/c", "/d", source={"per_host": {"delay_ms": 0, "concurrency": concurrency}})
    assert sorted(get_requested_paths(server)) == ["/a", "/b", "/c", "/d", "/robots.txt"]
    assert max(active_counts) == (concurrency or 1)


@pytest.mark.parametrize("scope, host_count", [("host", 0), ("domain", 1), ("any", 2)])
def test_scope_limits_the_hosts(daemon, site, scope, host_count):
    others = [site({"/": make_page("Same address")}), site({"/": make_page("Far")}, host="127.0.0.2")]
    server = site(
        {"/": make_page("Home", *(other.url for other in others), "/away"), "/away": make_redirect(others[1].url)}
    )
    crawl = Crawl(daemon, server, source={"scope": scope})
    assert [bool(other.requests) for other in others] == [i < host_count for i in range(2)]
    assert len(crawl.pages) == 1 + host_count
    assert all("outside the scope" in crawl.reasons[other.url + "/"] for other in others[host_count:])


def test_a_domain_includes_its_subdomains(daemon, site):
    """libcurl itself resolves names under localhost to loopback."""
    pages = {}
    server = site(pages)
    inside, outside = (f"http://{name}.localhost:{server.port}/page" for name in ("blog.otter", "beaver"))
    pages.update({"/": make_page("Home", inside, outside), "/page": make_page("Page")})
    crawl = Crawl(daemon, server, f"http://otter.localhost:{server.port}", source={"scope": "domain"})
    assert crawl.pages[1:] == [inside] and list(crawl.reasons) == [outside]


def test_links_between_the_hosts_of_seeds_are_in_scope(daemon, site):
    other = site({"/": make_page("Other"), "/deep": make_page("Deep")})
    assert (
        other.url + "/deep" in Crawl(daemon, site({"/": make_page("Home", other.url + "/deep")}), "/", other.url).pages
    )


def test_patterns_choose_urls_but_spare_seeds(daemon, site):
    server = site(
        {
            "/": make_page("Home", "/DOCS/a", "/docs/old/b", "/blog", "/docs/door", "/second"),
            "/DOCS/a": make_page("A"),
            "/docs/door": make_redirect("/blog"),
            "/second": make_page("Second"),
        }
    )
    crawl = Crawl(daemon, server, "/", "/second", source={"include": "/docs/", "exclude": "/old/"})
    assert crawl.pages == ["/", "/second", "/DOCS/a"]
    assert crawl.reasons == {
        "/docs/old/b": "it matches exclude",
        "/blog": "it does not match include",
        "/docs/door": f"it redirects to {server.url}/blog, and it does not match include",
    }


@pytest.mark.parametrize("concurrency", [1, 8])
def test_max_pages_per_host_is_not_exceeded(daemon, site, concurrency):
    server = site({"/": make_page("Home", *(f"/p{i}" for i in range(9)))}, lambda request: make_page(request.path))
    crawl = Crawl(
        daemon, server, source={"max_pages_per_host": 4, "per_host": {"delay_ms": 0, "concurrency": concurrency}}
    )
    assert len(crawl.pages) == 4 and sum("max_pages_per_host" in reason for reason in crawl.reasons.values()) == 6


def test_a_host_and_its_www_share_scope_and_delay(daemon, site):
    pages = {}
    server = site(pages)
    bare, www = (f"http://{name}.localhost:{server.port}" for name in ("otter", "www.otter"))
    pages.update({"/": make_page("Home", www + "/a", bare + "/b"), "/a": make_page("A"), "/b": make_page("B")})
    crawl = Crawl(daemon, server, bare, source={"per_host": {"delay_ms": 200}})
    assert sorted(crawl.pages) == [bare + "/", bare + "/b", www + "/a"]
    assert len(server.requests) == 5 and min(get_intervals(server)) > 0.2 - TOLERANCE_SECONDS


def test_resuming_reads_a_disallowing_robots_file_again(daemon, site):
    pages = {"/robots.txt": (200, "User-agent: *\nDisallow: /"), "/": make_page("Home", "/a"), "/a": make_page("A")}
    crawl = Crawl(daemon, site(pages), wait=False)
    daemon.wait_for_state(crawl.session)
    assert crawl.reasons == {"/": "robots.txt disallows it"}
    for rules, expected_pages in ("User-agent: *\nDisallow: /a", ["/"]), ("", ["/", "/a"]):
        pages["/robots.txt"] = 200, rules
        daemon.post(f"{crawl.session}/resume")
        crawl.wait_until_finished()
        assert crawl.pages == expected_pages
    assert not crawl.reasons


def test_cookies_are_returned_to_their_site_and_session(daemon, site):
    def respond(request):
        if request.path.startswith("/consent"):
            return 302, "", {"Location": request.path.partition("=")[2], "Set-Cookie": "consent=yes; Path=/"}
        if request.headers["Cookie"] != "consent=yes":
            return make_redirect(f"/consent?return={request.path}", 302)
        return make_page(request.path, "/a", other.url)

    other = site({"/": make_page("Other")}, host="127.0.0.2")
    server = site({}, respond)
    for _ in range(2):
        server.requests.clear()
        assert sorted(Crawl(daemon, server, source={"scope": "any"}).pages) == ["/", "/a", other.url + "/"]
        assert get_requested_paths(server) == ["/robots.txt", "/", "/consent?return=/", "/", "/a"]
    assert [request.headers["Cookie"] for request in other.requests] == [None] * 4


def test_a_robots_file_behind_a_cookie_is_obeyed(daemon, start_server):
    def respond(request):
        if not request.headers["Cookie"]:
            return 302, "", {"Location": request.path, "Set-Cookie": "seen=1"}
        return (200, "User-agent: *\nDisallow: /a") if request.path == "/robots.txt" else make_page("Home", "/a")

    crawl = Crawl(daemon, start_server(respond))
    assert (crawl.pages, crawl.reasons) == (["/"], {"/a": "robots.txt disallows it"})
