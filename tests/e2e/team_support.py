"""Named reviewers, and records for them to screen."""

import copy
import random


def invite_reviewer(daemon, name):
    """Returns a view of the daemon that uses a new reviewer's token."""
    reviewer = copy.copy(daemon)
    reviewer.token = daemon.post("reviewers", {"name": name})["token"]
    return reviewer


def make_record(number, prefix="r"):
    """Every third record is about otters. Records with the same number are certain duplicates."""
    rng = random.Random(number)
    words = ["".join(rng.choices("abcdefghiklmnoprstuw", k=7)) for _ in range(6)]
    title = f"{'Otters' if number % 3 == 0 else 'Bricks'} {' '.join(words)}"
    fields = {"year": 2000 + number % 20, "doi": f"10.1000/{number}", "authors": [f"{words[0].title()}, A."]}
    return {"id": f"{prefix}{number}", "title": title, "text": f"{title}\nAn abstract on {words[1]}.", **fields}


def start_review(daemon, record_count, reviewers_per_record, **options):
    imports = [{"name": "search.ris", "records": [make_record(number) for number in range(record_count)]}]
    judge = {"type": "human", "reviewers_per_record": reviewers_per_record}
    return daemon.start_session(imports=imports, judge=judge, **options)


def list_queue(reviewer, session):
    return [node["id"] for node in reviewer.get(f"{session}/review")["nodes"]]


def decide(reviewer, session, node, label, **fields):
    return reviewer.post(f"{session}/labels", {"node": node, "label": label, **fields})
