"""Search of a session's records, its Atom feed, and labels in bulk."""

import base64
import random
import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from graphs import Graph, generate_chain, make_session_request

ATOM = {"": "http://www.w3.org/2005/Atom"}


def crawl_records(daemon, start_server, texts, attrs=None, **overrides):
    graph = Graph(generate_chain(len(texts)), texts={f"t{i}": text for i, text in enumerate(texts)}, attrs=attrs)
    session = daemon.start_session(**make_session_request(start_server(graph), strategy="bfs", **overrides))
    daemon.wait_for_state(session)
    return session


def search_nodes(daemon, session, query, **parameters):
    """Returns the nodes of all pages."""
    nodes, after = [], 0
    while after is not None:
        page = daemon.get(f"{session}/nodes?" + urlencode({"q": query, "after": after, **parameters}))
        nodes, after = nodes + page["nodes"], page["next"]
    return nodes


def test_search_matches_ids_titles_words_and_phrases(daemon, start_server):
    texts = [
        "Sea otters eat urchins.",
        "The river OTTER, sea-\ngoing.",
        "ÉCOLOGIE des loutres",
        "海獭的饮食",
        "C++ (beta)",
    ]
    attrs = {"t2": {"title": 'Diet of the "Eurasian" otter'}, "t3": {"venue": "Otter Journal"}}
    session = crawl_records(daemon, start_server, texts, attrs)
    expected_ids = {
        "otter": "t0 t1 t2",
        "otter  sea": "t0 t1",
        '"sea otter"': "t0",
        "“otter sea going”": "t1",
        '"sea otter': "t0",
        '"the eurasian otter" écologie': "t2",
        '"otter écologie"': "",
        "title": "",
        "journal": "",
        "獭的": "t3",
        "c++ (": "t4",
        ".*": "",
        "T4": "t4",
        ' "" ': "t0 t1 t2 t3 t4",
    }
    found_ids = {query: " ".join(node["id"] for node in search_nodes(daemon, session, query)) for query in expected_ids}
    assert found_ids == expected_ids


@pytest.mark.parametrize("sort", [{}, {"sort": "match"}])
def test_search_agrees_with_substring_test_and_excerpts_show_the_match(daemon, start_server, sort):
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefgks0éЖ猫", k=rng.randint(3, 40))) for _ in range(300)]
    texts = [" ".join(rng.choices(words, k=150)) for _ in range(40)]
    session = crawl_records(daemon, start_server, texts)
    for terms in (rng.sample(words, rng.randint(1, 2)) for _ in range(15)):
        nodes = search_nodes(daemon, session, " ".join(terms).upper(), limit=7, **sort)
        expected = [f"t{i}" for i, text in enumerate(texts) if all(term in text for term in terms)]
        assert [node["id"] for node in nodes] == expected
        for node in nodes:
            excerpt = node["excerpt"].strip("…")
            assert excerpt in texts[int(node["id"][1:])] and len(excerpt.encode()) <= 300
            assert any(term in excerpt for term in terms)


def test_feed_lists_newest_targets(daemon, start_server):
    attrs = {"t0": {"title": "<b>&\x01\uffff", "doi": "10.1000/a#b"}, "t1": {"url": "javascript:alert(1)"}}
    session = crawl_records(daemon, start_server, ["zero", "one", "two", "three"], attrs, name="Otters & co")
    for node, label in ("t2", "other"), ("t1", "other"), ("t1", "target"):
        daemon.post(f"{session}/labels", {"node": node, "label": label})
    credentials = base64.b64encode(f"reader:{daemon.get('tokens/read')['token']}".encode()).decode()
    headers = {"Authorization": "Basic " + credentials}
    feed = ElementTree.fromstring(daemon.request("GET", f"{session}/feed", headers=headers).body)
    entries = feed.findall("entry", ATOM)
    assert feed.findtext("title", namespaces=ATOM) == "Otters & co"
    assert [entry.findtext("title", namespaces=ATOM) for entry in entries] == ["one", "three", "<b>& \ufffd"]
    assert [link.get("href") for link in feed.findall("entry/link", ATOM)] == ["https://doi.org/10.1000/a%23b"]
    assert len({entry.findtext("id", namespaces=ATOM) for entry in entries}) == 3
    assert all(re.match(r"\d{4}-.*Z", entry.findtext("updated", namespaces=ATOM)) for entry in entries)
    assert daemon.request("GET", f"{session}/feed?limit=1").text.count("<entry>") == 1

    assert daemon.request("GET", session, headers=headers).status == 401
    rejection = daemon.request("GET", f"{session}/feed", headers={"Authorization": "Basic cmVhZGVyOndyb25n"})
    assert rejection.status == 401 and rejection.headers["WWW-Authenticate"].startswith("Basic")


def test_bulk_labels_are_all_or_nothing(daemon, start_server):
    session = crawl_records(daemon, start_server, ["text"] * 5)
    labels = [{"node": "t0", "label": "other", "note": "off topic"}, {"node": "t1", "label": "other"}]
    for invalid, status in ({"node": "absent"}, 404), ({"node": "t2", "expected_label": "other"}, 409):
        body = {"labels": [*labels, {**invalid, "label": "other"}]}
        assert daemon.assert_rejected("POST", f"{session}/labels/bulk", body, status).startswith("labels[2]: ")
    assert daemon.get(f"{session}/labels")["labels"] == []
    assert daemon.post(f"{session}/labels/bulk", {"labels": labels})["targets"] == 3
    daemon.kill()
    daemon.restart()
    decisions = daemon.get(f"{session}/labels")["labels"]
    assert [(decision["node"], decision["note"]) for decision in decisions] == [("t1", None), ("t0", "off topic")]
