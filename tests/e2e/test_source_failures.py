"""A failing service delays a crawl, and whatever it never gives is reported and requested again on resume."""

import random
import time

import pytest

from harness import wait_until
from mock_graph import MockGraph
from mock_service import FAULT_RESPONSES
from services import ACCOUNT_SERVICES, PAPER_SERVICES, Crossref, EuropePmc, GitHub, OpenAlex, PubMed, SemanticScholar
from source_support import OTTER_JUDGE, MockCrawl, install_shipped_definition, shared_daemon, start_daemon_fixture  # noqa: F401

SHORT_RETRIES = {"retry_seconds": 1}


def generate_citers(citer_count, seed_count=1):
    """Nodes from 1 to `seed_count` are seeds, and each has `citer_count` citers of its own."""
    citers = range(seed_count + 1, seed_count * (citer_count + 1) + 1)
    return MockGraph.from_links({citer: [citer % seed_count + 1] for citer in citers})


def inject_into_lists(service, fault, condition=lambda call: True):
    service.faults = lambda call: fault if service.is_list(call) and condition(call) else None
    return service


def is_later_page(call):
    return (
        call.query.get("cursor", "*") != "*"
        or call.query.get("page", "1") != "1"
        or call.query.get("offset", "0") != "0"
    )


@pytest.mark.slow
def test_list_outlasts_eight_seconds_of_failures(daemon, start_server):
    end_time = time.monotonic() + 8
    services = [
        inject_into_lists(service_class(generate_citers(50)), fault, lambda call: time.monotonic() < end_time)
        for service_class in (OpenAlex, SemanticScholar)
        for fault in ("bad_gateway", "throttled")
    ]
    crawls = [MockCrawl(daemon, start_server, service, [service.get_id(1)], wait=False) for service in services]
    for crawl in crawls:
        assert crawl.wait_until_finished()["fetched"] == 51
        crawl.assert_complete()


@pytest.mark.parametrize("response", [(403, "Request blocked"), (400, ""), (404, "")], ids=["403", "400", "404"])
def test_one_rejection_of_a_batched_list_loses_nothing(daemon, start_server, monkeypatch, response):
    monkeypatch.setitem(FAULT_RESPONSES, "rejected", response)
    remaining = ["rejected"]
    service = OpenAlex(generate_citers(49, 30), is_minimal=True)
    service.faults = lambda call: remaining.pop() if remaining and is_later_page(call) else None
    crawl = MockCrawl(daemon, start_server, service, [f"W{node}" for node in range(1, 31)])
    assert (crawl.status["fetched"], crawl.status["cut_short"], remaining) == (1500, 0, [])


def test_citers_arrive_while_references_fail(daemon, start_server):
    graph = MockGraph.from_links({1: [2, 3], 4: [1], 5: [1]})
    service = inject_into_lists(EuropePmc(graph), "unavailable", lambda call: call.path.endswith("/references"))
    crawl = MockCrawl(daemon, start_server, service, ["MED/1"], wait=False)
    wait_until(lambda: (status := daemon.get(crawl.session))["fetched"] == 3 and status["retrying"], "the citers")
    assert daemon.get(crawl.session)["state"] != "finished"
    service.faults = {}
    crawl.wait_until_finished()
    crawl.assert_complete()


def test_failing_seed_does_not_block_the_others(daemon, start_server):
    service = OpenAlex(MockGraph.from_links({node: [] for node in range(1, 21)}))
    service.faults = lambda call: "internal_error" if call.path == "/works/W3" else None
    crawl = MockCrawl(daemon, start_server, service, [f"W{node}" for node in range(1, 21)], SHORT_RETRIES)
    assert (crawl.status["fetched"], list(crawl.get_issues("failed"))) == (19, ["W3"])
    service.faults = {}
    assert crawl.resume()["fetched"] == 20


@pytest.mark.parametrize(
    "service_class, fault, condition, fetched_count, reason",
    [
        (OpenAlex, "error_object", lambda call: True, 1, "Backend busy"),
        (OpenAlex, "empty_page", lambda call: True, 1, "empty page"),
        (OpenAlex, "repeated_page", lambda call: True, 101, "same page again"),
        (EuropePmc, "empty_page", is_later_page, 101, "empty page"),
        (GitHub, "empty_page", is_later_page, 101, "empty page"),
        (Crossref, "error_object", lambda call: True, 1, "Backend busy"),
    ],
)
def test_unusable_page_is_retried_then_owed(
    daemon, start_server, service_class, fault, condition, fetched_count, reason
):
    service = inject_into_lists(service_class(generate_citers(150)), fault, condition)
    crawl = MockCrawl(
        daemon, start_server, service, [service.get_id(1)], SHORT_RETRIES | {"direction": "in"}, max_depth=1
    )
    status = crawl.status
    assert (status["fetched"], status["incomplete_lists"], status["stop_reason"]) == (fetched_count, 1, "incomplete")
    assert reason in crawl.get_issues("cut_short")[service.get_id(1)]
    assert len(crawl.paths) > len(set(crawl.paths))
    service.faults = {}
    crawl.resume()
    crawl.assert_complete()


def test_owed_list_survives_a_restart(start_server, start_daemon):
    daemon, service = start_daemon(), inject_into_lists(OpenAlex(generate_citers(50)), "bad_gateway")
    crawl = MockCrawl(daemon, start_server, service, ["W1"], SHORT_RETRIES)
    daemon.stop()
    daemon.restart()
    assert daemon.get(crawl.session)["incomplete_lists"] == 1
    service.faults = {}
    crawl.resume()
    crawl.assert_complete()


def test_per_second_429_waits_one_second(daemon, start_server):
    crawl = MockCrawl(daemon, start_server, OpenAlex(generate_citers(50), {2: "limited"}), ["W1"])
    crawl.assert_complete()
    assert crawl.server.requests[2].time - crawl.server.requests[1].time >= 0.99


@pytest.mark.parametrize("allowance", [0, 1], ids=["rejected", "reported"])
@pytest.mark.parametrize("restarts", [False, True], ids=["settings", "configuration"])
def test_new_key_ends_the_quota_wait(tmp_path, start_server, start_daemon, allowance, restarts):
    service = OpenAlex(generate_citers(150), allowance=allowance)
    respond = lambda request: (200, service.make_work(1)) if request.path.startswith("/works/W1?") else service(request)  # noqa: E731
    install_shipped_definition(tmp_path, "openalex", start_server(respond).url)
    daemon = start_daemon()
    session = daemon.start_session(source="openalex", seeds=["W1"], judge=OTTER_JUDGE)
    assert daemon.wait_for_state(session, "waiting")["waiting"]["for"] == "quota"
    if restarts:
        daemon.stop()
        daemon = start_daemon("[secrets]\nopenalex = a-free-key\n")
    else:
        daemon.request_json("PATCH", "settings", {"secrets": {"openalex": "a-free-key"}})
    assert daemon.wait_for_state(session, "finished", timeout=30)["fetched"] == 151


@pytest.mark.slow
def test_all_citers_of_a_hub_are_read_as_the_budget_allows(daemon, start_server):
    service = OpenAlex(generate_citers(5000), is_minimal=True)
    crawl = MockCrawl(daemon, start_server, service, ["W1"], budget={"nodes": 10_000, "credits": 20})
    assert (crawl.status["stop_reason"], list(crawl.get_issues("cut_short")), service.credits) == ("budget", ["W1"], 20)
    assert crawl.status["incomplete_lists"] > 0
    daemon.request_json("PATCH", crawl.session, {"budget": {"credits": 100}})
    status = crawl.wait_until_finished()
    assert (status["fetched"], status["incomplete_lists"], status["cut_short"], service.credits) == (5001, 0, 0, 50)


@pytest.mark.parametrize(
    "service_class, parameter, separator", [(OpenAlex, "filter", "|"), (EuropePmc, "query", " OR ")]
)
def test_batch_that_times_out_is_split(daemon, start_server, service_class, parameter, separator):
    service = service_class(generate_citers(1, 40))
    service.faults = lambda call: "timeout" if call.query.get(parameter, "").count(separator) >= 10 else None
    MockCrawl(daemon, start_server, service, list(map(service.get_id, range(1, 41)))).assert_complete()


@pytest.mark.parametrize(
    "service_class",
    [kind if kind in (OpenAlex, PubMed) else pytest.param(kind, marks=pytest.mark.slow) for kind in PAPER_SERVICES],
)
def test_query_is_paged_to_its_end_through_faults(daemon, start_server, service_class):
    texts = {node: f"{'Otters' if node <= 1200 else 'Bricks'} diet {node}" for node in range(1, 1301)}
    graph = MockGraph({node: [] for node in texts}, texts, {node: {"year": 1999} for node in range(1, 101)})
    service = service_class(graph, {2: "unavailable", 3: "error_object"})
    query = "otters diet" if service_class is Crossref else "(otters OR minks) AND diet"
    request = {"queries": [{"query": query, "max_results": 5000}], "published": {"from": "2000-01-01"}, "max_depth": 0}
    crawl = MockCrawl(daemon, start_server, service, [], **request)
    assert set(crawl.labels) == set(map(service.get_id, range(101, 1201)))
    [origin] = [origin for origin in daemon.get(crawl.session + "/yield")["origins"] if origin["kind"] == "query"]
    assert (origin["hits"], origin["records"], origin["state"]) == (1100, 1100, "complete")


@pytest.mark.slow
def test_query_beyond_the_services_limit_is_incomplete(daemon, start_server):
    service = PubMed(MockGraph.from_links({node: [] for node in range(1, 10_101)}))
    request = {"queries": [{"query": "kind", "max_results": 20_000}], "max_depth": 0}
    crawl = MockCrawl(daemon, start_server, service, [], **request)
    [origin] = [origin for origin in daemon.get(crawl.session + "/yield")["origins"] if origin["kind"] == "query"]
    assert (origin["hits"], origin["records"], origin["state"]) == (10_100, 9999, "incomplete")


def make_fault_schedule(service, rng):
    """Returns a function that injects at most ten faults, in bursts."""
    # An empty page can be told from an empty list only where the service counts the links.
    list_faults = ["repeated_page"] + ["empty_page"] * isinstance(service, (OpenAlex, SemanticScholar, EuropePmc))
    remaining_count, probability = 10, 0.2

    def choose_fault(call):
        nonlocal remaining_count, probability
        is_faulty = remaining_count and rng.random() < probability
        probability = 0.5 if is_faulty else 0.2
        remaining_count -= bool(is_faulty)
        return (
            rng.choice([*FAULT_RESPONSES, "limited", *list_faults * 3 * service.is_list(call)]) if is_faulty else None
        )

    return choose_fault


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_any_finite_fault_schedule_gives_the_same_graph(daemon, start_server, seed):
    graph, crawls = MockGraph.generate(core_count=15, leaf_count=105), []
    for service_class in PAPER_SERVICES + ACCOUNT_SERVICES:
        rng, service = random.Random(f"{seed} {service_class.name}"), service_class(graph)
        service.faults = make_fault_schedule(service, rng)
        seeds = [service.get_raw_id(node) for node in rng.sample(range(1, 16), 2)]
        request = {"expand": "all", "strategy": rng.choice(["bfs", "guided"]), "concurrency": rng.choice([1, 4])}
        crawls.append(MockCrawl(daemon, start_server, service, seeds, {"direction": "both"}, wait=False, **request))
    for crawl in crawls:
        crawl.wait_until_finished()
        crawl.assert_complete()
        assert crawl.status["spent"]["requests"] == len(crawl.paths)
