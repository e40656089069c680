"""The website features, on generated sites where one kind of feature identifies the targets."""

import random

from sites import Crawl, make_page, make_word, site_fixture  # noqa: F401

COUNT, TARGETS = 200, 40


def make_planted_site(path_of, anchor_of, seed=1):
    """A home page that lists all others in random order; the first TARGETS of them are targets."""
    order = random.Random(seed).sample(range(COUNT), COUNT)
    pages = {path_of(i): make_page(f"{'otter' if i < TARGETS else 'stone'} {make_word(i)}") for i in order}
    return {"/": make_page("Home", *((path_of(i), anchor_of(i)) for i in order)), **pages}


def count_targets(daemon, server, **spec):
    """A random order would find 14."""
    return Crawl(daemon, server, **{"budget": {"nodes": 70}, "concurrency": 1, **spec}).status["targets"]


def test_keywords_lead_from_the_first_fetch(daemon, site):
    server = site(
        make_planted_site(
            lambda i: f"/{'RiverLife' * (i < 20)}{make_word(i)}", lambda i: "rivers" if 20 <= i < 40 else "more"
        )
    )
    assert count_targets(daemon, server, keywords=["river"], budget={"nodes": 41}) == TARGETS


def test_anchor_words_are_learned_and_blind_crawls_ignore_them(daemon, site):
    server = site(
        make_planted_site(
            lambda i: "/" + make_word(i), lambda i: ("mammal " if i < TARGETS else "mineral ") + make_word(i)
        )
    )
    assert count_targets(daemon, server) == TARGETS
    assert count_targets(daemon, server, source={"blind": True}) < 30


def test_directories_are_learned_and_explained(daemon, site):
    server = site(make_planted_site(lambda i: f"/{make_word(i // TARGETS)}/{make_word(i)}", lambda i: "more"))
    assert count_targets(daemon, server) == TARGETS

    crawl = Crawl(daemon, server, budget={"nodes": 30}, concurrency=1)
    for restarted in (False, True):
        if restarted:
            daemon.stop()
            daemon.restart()
        best = daemon.get(crawl.session + "/next?limit=1")["nodes"][0]
        assert crawl.shorten_url(best["id"]).startswith("/wa/") and best["chance"] > 0.5
        assert any("in its directory" in reason for reason in best["reasons"])
    model = daemon.get(crawl.session + "/model")
    assert model["words"][0]["word"] == "otter" and model["evidence"]


def test_an_index_is_fetched_for_what_it_reveals(daemon, site):
    pages = make_planted_site(lambda i: "/" + make_word(i), lambda i: "otter" if i < TARGETS else "more")
    pages["/site-index"] = pages["/"]
    pages["/"] = make_page("Home", *("/" + make_word(i) for i in range(TARGETS, COUNT)), "/site-index")
    assert count_targets(daemon, site(pages), keywords=["otter"], budget={"nodes": 45}) == TARGETS + 1  # and the index


def test_a_menu_on_every_target_does_not_count_as_their_vote(daemon, site):
    menu = {f"/{make_word(i + 100)}": make_page(make_word(i + 100)) for i in range(15)}
    pages = {
        f"/{make_word(i)}": make_page(
            f"otter {make_word(i)}", *menu, *(f"/{make_word(j)}" for j in (i + 1, i + 2) if j < 30)
        )
        for i in range(30)
    }
    crawl = Crawl(daemon, site({**menu, **pages}), "/wa", "/wd", "/wg", budget={"nodes": 30}, concurrency=1)
    assert crawl.status["targets"] >= 25


def test_files_wait_until_the_pages_are_done(daemon, site):
    files = [(f"/otter{i}.zip", "otter") for i in range(20)]
    server = site({"/": make_page("Home", *files, "/a", "/b"), "/a": make_page("A"), "/b": make_page("B")})
    assert Crawl(daemon, server, keywords=["otter"], budget={"nodes": 3}).status["spent"]["requests"] == 4
