"""The judge `model`: its labels, its questions, and the spot check of its labels."""

import csv
import statistics

import pytest

from harness import run_cli
from library import Library
from simulated_reviewer import SimulatedReviewer

KEYWORDS = ["galaxy", "telescope", "planet", "orbit", "star"]
DESCRIPTION = "Astronomy: any galaxy, planet, star, comet or nebula and its orbit, as seen by telescope."


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    directory = tmp_path_factory.mktemp("graph")
    run_cli("generate", "scale-free", directory, "--nodes", 2500, "--words", 70)
    with open(directory / "nodes.csv") as file:
        return directory, list(csv.DictReader(file))


@pytest.fixture
def start_crawl(daemon, graph):
    """Returns a function that starts a crawl whose order does not depend on its labels, and returns its reviewer."""
    directory, nodes = graph
    source = {"type": "graph", "graph": daemon.upload_graph(directory)}

    def start_session(node_budget=300, ask_share=0.1, **request):
        judge = {"type": "model", "ask_share": ask_share}
        session = daemon.start_session(
            source=source, seeds=["n5"], judge=judge, strategy="bfs", budget={"nodes": node_budget}, **request
        )
        return SimulatedReviewer(daemon, session, {node["id"] for node in nodes if node["class"] == "astronomy"})

    return start_session


def get_labels(reviewer):
    return {step["node"]: step["label"] for step in reviewer.daemon.get_steps(reviewer.session)}


def get_f1(reviewer):
    """Over the nodes that the reviewer has not answered."""
    return statistics.harmonic_mean(reviewer.get_precision_and_recall(exclude_reviewed=True))


def answer_spot_check(reviewer, nodes):
    for node in nodes:
        reviewer.set_label(node["id"], "target" if node["id"] in reviewer.targets else "other")
        reviewer.reviewed_ids.add(node["id"])


@pytest.mark.parametrize("query", [{"keywords": KEYWORDS}, {"description": DESCRIPTION}])
def test_labels_from_the_query_alone(daemon, start_crawl, query):
    reviewer = start_crawl(ask_share=0, **query)
    status = daemon.wait_for_state(reviewer.session)
    assert (status["fetched"], status["to_review"]) == (300, 0)
    assert get_f1(reviewer) > 0.7


def test_keywords_that_never_occur_make_no_target(daemon, start_crawl):
    status = daemon.wait_for_state(start_crawl(node_budget=100, ask_share=0, keywords=["xylophone"]).session)
    assert (status["targets"], status["others"]) == (0, 100)


@pytest.mark.parametrize("query", [{}, {"keywords": ["comet"]}])
def test_learns_from_a_bounded_share_of_answers(start_crawl, query):
    reviewer = start_crawl(**query)
    reviewer.review_all()
    assert 20 <= len(reviewer.reviewed_ids) <= 10 + 300 // 10
    assert get_f1(reviewer) > 0.8


def test_gives_no_label_without_evidence_and_waits_for_open_questions(daemon, start_crawl):
    reviewer = start_crawl()
    status = daemon.wait_for_state(reviewer.session, "waiting", "finished")
    assert (status["waiting"]["for"], status["to_review"]) == ("person", 25) and 100 < status["fetched"] < 300
    assert set(get_labels(reviewer).values()) == {None}
    rejected = next(node for node in get_labels(reviewer) if node not in reviewer.targets)
    status = reviewer.set_label(rejected, "other")
    assert (status["targets"], status["others"]) == (0, 1)


def test_questions_are_errors_more_often_than_other_nodes(daemon, start_crawl):
    reviewer = start_crawl(node_budget=140, keywords=KEYWORDS)
    daemon.wait_for_state(reviewer.session)
    asked = {node["id"] for node in daemon.get(f"{reviewer.session}/review?limit=100")["nodes"]}
    errors = {node for node, label in get_labels(reviewer).items() if (label == "target") != (node in reviewer.targets)}
    assert len(asked & errors) / len(asked) > 1.5 * len(errors - asked) / (140 - len(asked))


def test_learns_from_prior_labels_alone(daemon, start_crawl, graph):
    priors = [
        {
            "id": "earlier " + node["id"],
            "text": node["text"],
            "label": "target" if node["class"] == "astronomy" else "other",
        }
        for node in graph[1][-600:]
    ]
    reviewer = start_crawl(ask_share=0, prior_labels=priors)
    daemon.wait_for_state(reviewer.session)
    assert get_f1(reviewer) > 0.8


def test_withdrawn_labels_are_unlearned(daemon, start_crawl):
    reviewer = start_crawl(ask_share=0, keywords=KEYWORDS)
    daemon.wait_for_state(reviewer.session)
    initial_labels, initial_f1 = get_labels(reviewer), get_f1(reviewer)
    nodes = list(initial_labels)[::12]
    for node in nodes:
        reviewer.set_label(node, "other" if node in reviewer.targets else "target")
    assert get_f1(reviewer) < initial_f1 - 0.2
    for node in nodes:
        reviewer.set_label(node, None)
    assert get_labels(reviewer) == initial_labels


def test_continues_after_a_kill(daemon, start_crawl):
    reviewer = start_crawl()
    daemon.wait_for_state(reviewer.session, "waiting")
    for _ in range(15):
        assert reviewer.review_next()
    daemon.kill()
    daemon.restart()
    reviewer.review_all()
    assert len(reviewer.reviewed_ids) <= 40 and len(get_labels(reviewer)) == 300
    assert get_f1(reviewer) > 0.8


def start_library_screening(daemon):
    papers = Library().papers
    records = [{"id": paper.doi, "title": paper.title, "text": paper.abstract} for paper in papers]
    session = daemon.start_session(imports=[{"records": records}], judge="model", keywords=["insulin"])
    return SimulatedReviewer(daemon, session, {paper.doi for paper in papers if paper.relevant})


def test_asks_about_non_targets_and_tolerates_a_wrong_answer(daemon):
    reviewer = start_library_screening(daemon)
    reviewer.review_all()
    assert reviewer.reviewed_ids - reviewer.targets and get_f1(reviewer) > 0.97
    reviewer.set_label(min(reviewer.targets - reviewer.reviewed_ids), "other")
    reviewer.set_label(min(get_labels(reviewer).keys() - reviewer.targets), "target")
    assert get_f1(reviewer) > 0.95


def test_spot_check_draws_survive_a_kill(daemon):
    reviewer = start_library_screening(daemon)
    reviewer.review_all()
    drawn = daemon.get(reviewer.session + "/spot-check?limit=10")["nodes"]
    daemon.kill()
    daemon.restart()
    answer_spot_check(reviewer, drawn)
    check = daemon.get(reviewer.session + "/spot-check")
    assert (check["checked"], check["precision"]) == (10, 1)


def test_spot_check_describes_the_present_labels(daemon, start_crawl, graph):
    # The words of another class make half of the initial targets wrong.
    other_text = next(node["text"] for node in graph[1] if node["class"] != "astronomy")
    reviewer = start_crawl(ask_share=0, keywords=KEYWORDS[:2] + other_text.split()[:12])
    daemon.wait_for_state(reviewer.session)
    initial_precision = reviewer.get_precision_and_recall()[0]
    path = reviewer.session + "/spot-check?limit="
    answer_spot_check(reviewer, daemon.get(path + "20")["nodes"])
    for _ in range(30):
        answer_spot_check(reviewer, daemon.get(path + "1")["nodes"])
    check, precision = daemon.get(path + "1"), reviewer.get_precision_and_recall(exclude_reviewed=True)[0]
    assert initial_precision + 0.2 < precision
    assert check["checked"] >= 10 and check["interval"][0] <= precision <= check["interval"][1]


def test_an_invalid_share_is_rejected(daemon, graph):
    request = {"source": {"type": "graph", "graph": daemon.upload_graph(graph[0])}, "seeds": ["n5"]}
    assert "judge.ask_share" in daemon.assert_rejected(
        "POST", "sessions", {**request, "judge": {"type": "model", "ask_share": 2}}
    )
