"""The databases of released versions open with all their data, and their sessions continue."""

import collections
import gzip
import json
from urllib.parse import urlsplit

import pytest

from migration_fixture import (
    FIXTURE_DIRECTORY,
    find_differences,
    finish_session,
    get_responses_path,
    open_fixture,
    read_database,
)

pytestmark = pytest.mark.parametrize("fixture_path", [FIXTURE_DIRECTORY / "format-1.sqlite.gz"], ids=["format-1"])

# The session's list that always fails is now owed, so the crawl is no longer called exhausted.
CHANGED_FINAL_COUNTS = {"definition": {"stop_reason": "incomplete"}}


def load_recorded(fixture_path):
    return json.loads(gzip.decompress(get_responses_path(fixture_path).read_bytes()))


def assert_no_differences(expected, actual):
    differences = list(find_differences(expected, actual))
    assert not differences, f"{len(differences)} differences:\n" + "\n".join(differences[:60])


def test_api_returns_what_the_released_build_returned(tmp_path, fixture_path):
    expected = load_recorded(fixture_path)["contents"]
    expected["sessions"]["site"]["status"]["seen"] -= 2  # two addresses redirect to other pages
    with open_fixture(tmp_path, fixture_path) as (daemon, _):
        assert_no_differences(expected, read_database(daemon))
        daemon.kill()
        daemon.restart()
        assert_no_differences(expected, read_database(daemon))


def test_sessions_continue_without_fetching_a_node_twice(tmp_path, fixture_path):
    recorded = load_recorded(fixture_path)
    with open_fixture(tmp_path, fixture_path) as (daemon, hosts):
        hosts.unblocked.set()
        for name, session in recorded["contents"]["sessions"].items():
            final_counts = finish_session(daemon, session["status"])
            assert final_counts == recorded["final_counts"][name] | CHANGED_FINAL_COUNTS.get(name, {}), name
            old_ids = [step["node"] for step in session["steps?limit=1000"]["steps"]]
            ids = [step["node"] for step in daemon.get_steps("sessions/" + session["status"]["id"])]
            assert ids[: len(old_ids)] == old_ids and len(set(ids)) == len(ids) > len(old_ids), name
            if name != "graph":
                request_counts = collections.Counter(path.rsplit("/", 1)[1] for path in hosts.served_paths[name])
                expected_counts = [0] * len(old_ids) + [1] * (len(ids) - len(old_ids))
                assert [request_counts[urlsplit(node).path.lstrip("/")] for node in ids] == expected_counts, name


def test_id_of_a_deleted_session_is_not_reused(tmp_path, fixture_path):
    with open_fixture(tmp_path, fixture_path) as (daemon, _):
        deleted_id = len(daemon.get("sessions")["sessions"]) + 1
        request = {"source": {"type": "graph", "graph": "1"}, "seeds": ["t0"], "judge": {"type": "human"}}
        assert daemon.start_session(**request) == f"sessions/{deleted_id + 1}"
