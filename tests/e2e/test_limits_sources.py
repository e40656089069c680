"""The limits of docs/limits.md that only a source definition can reach."""

import pytest

NODE = "[node]\npath = /nodes/{id}\n"


def post_definition(daemon, server, sections):
    daemon.post("sources", f"[source]\nname = generated\nurl = {server.url}\n{sections}".encode())


def crawl_seed(daemon, seed, **source):
    """Crawls the seed and one neighbor. Returns how many neighbors were seen, and the failures."""
    session = daemon.start_session(
        source={"type": "generated", **source},
        seeds=[seed],
        judge={"type": "regex", "pattern": "x"},
        strategy="bfs",
        budget={"nodes": 2},
    )
    status = daemon.wait_for_state(session)
    failures = daemon.get(f"{session}/failures")["failures"]
    return status["frontier"] + 1, [(failure["kind"], failure["reason"]) for failure in failures]


@pytest.mark.slow
def test_list_item_limit(limited_daemon, start_server):
    def respond(request):
        _, kind, count = request.path.split("/")
        return 200, [{"id": f"n{number}"} for number in range(int(count))] if kind == "links" else {}

    post_definition(limited_daemon, start_server(respond), NODE + "[out]\npath = /links/{id}\nitems = $\nid = $.id\n")
    assert crawl_seed(limited_daemon, "1000000") == (1_000_000, [])
    assert crawl_seed(limited_daemon, "1000001") == (
        1_000_000,
        [("cut_short", "only the first 1000000 links were read")],
    )


@pytest.mark.slow
def test_record_item_limit(limited_daemon, start_server):
    """The record that is requested comes last."""

    def respond(request):
        count = int(request.path.removeprefix("/nodes/"))
        return 200, [None] * (count - 1) + [{"id": count}]

    post_definition(
        limited_daemon,
        start_server(respond),
        "[node]\npath = /nodes/{ids}\nbatch = 2\nitems = $\nid = $.id\nout = $.out\n",
    )
    found, failed = (
        limited_daemon.post("sources/resolve", {"source": "generated", "seeds": [seed]})["seeds"][0]
        for seed in ("1000000", "1000001")
    )
    assert (found["state"], failed["state"]) == ("found", "failed")
    assert "1000000 items" in failed["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("retry_count", [0, 2])
def test_lookup_request_limit(limited_daemon, start_server, retry_count):
    """Each of 1,000 seeds is found by the last of its four names, so each retry leaves one of them unchecked."""

    def respond(request):
        if len(server.requests) <= retry_count:
            return 503, ""
        title = request.path.partition("?q=")[2]
        return (200, [{"id": title, "title": title}]) if title else (404, "")

    server = start_server(respond)
    post_definition(
        limited_daemon,
        server,
        NODE + "[search]\npath = /search?q={query}\nitems = $\nwhole = true\n"
        "[record]\nid = $.id\ntitle = $.title\nout = $.out\n",
    )
    seeds = [
        {"id": f"n{number}", "doi": f"10.5555/{number}", "pmid": number, "title": f"otters{number}"}
        for number in range(1, 1001)
    ]
    response = limited_daemon.post("sources/resolve", {"source": "generated", "seeds": seeds})
    assert response["spent"]["requests"] == len(server.requests) == 4000
    assert [seed["state"] for seed in response["seeds"]] == ["found"] * (1000 - retry_count) + [
        "unchecked"
    ] * retry_count
    for seed in response["seeds"][1000 - retry_count :]:
        assert "4000 requests" in seed["reason"] and seed["id"].startswith("title:otters")
