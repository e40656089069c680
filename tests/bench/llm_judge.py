#!/usr/bin/env python3
"""Counts the model calls until 90% of a rare topic's papers are judged: llm_judge.py [RUNS_PER_TOPIC].

A scripted server knows each paper's class, and gives the wrong answer for a fixed 5% of the papers. The baseline is
breadth-first snowballing, which sends every paper that it reaches to the model.
"""

import csv
import gzip
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon, Server, wait_until

TOPICS = DATA_DIRECTORY / "bench/topics"
ERROR_RATE = 0.05
KEY_LENGTH = 150
TIMEOUT_SECONDS = 3600


class ScriptedModel:
    def __init__(self, papers, topic):
        self.target_texts = {paper["text"][:KEY_LENGTH] for paper in papers if topic in paper["class"].split("|")}
        self.target_count = 0

    def __call__(self, request):
        text = json.loads(json.loads(request.body)["messages"][1]["content"]).get("text", "")[:KEY_LENGTH]
        self.target_count += text in self.target_texts
        is_target = (text in self.target_texts) != (random.Random(text).random() < ERROR_RATE)
        content = json.dumps({"label": "target" if is_target else "other", "reason": "Scripted."})
        return 200, {"choices": [{"message": {"content": content}}]}


def count_steps(daemon, session, target_ids, target_count):
    steps = [step["step"] for step in daemon.get_steps(session) if step["node"] in target_ids]
    daemon.request("DELETE", session)
    return steps[target_count - 1]


def compare_call_counts(daemon, papers, task, spec):
    target_ids = {paper["id"] for paper in papers if task["class"] in paper["class"].split("|")}
    model = ScriptedModel(papers, task["class"])
    with Server(model) as server:
        judge = {"type": "llm", "criteria": f"Papers on {task['class']}.", "url": server.url, "model": "scripted"}
        session = daemon.start_session(judge=judge, **spec)
        # The margin covers papers of other classes that have a target's text.
        wait_until(
            lambda: model.target_count >= task["stop_at"] + 3 or daemon.get(session)["state"] == "finished",
            timeout=TIMEOUT_SECONDS,
        )
        daemon.post(session + "/pause")
    guided_count = count_steps(daemon, session, target_ids, task["stop_at"])
    # The breadth-first order does not depend on the labels, so it needs no model.
    judge = {"type": "field", "field": "class", "equals": task["class"]}
    session = daemon.start_session(judge=judge, strategy="bfs", stop={"targets": task["stop_at"]}, **spec)
    daemon.wait_for_state(session, timeout=TIMEOUT_SECONDS)
    return guided_count, count_steps(daemon, session, target_ids, task["stop_at"])


def run_benchmark(run_count=3):
    with gzip.open(TOPICS / "cortisol/nodes.csv.gz", "rt", newline="") as file:
        papers = list(csv.DictReader(file))
    ratios = []
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
        source = {"type": "graph", "graph": daemon.upload_graph(TOPICS / "cortisol")}
        for task in json.loads((TOPICS / "tasks.json").read_text()):
            for seeds in task["seeds"][:run_count]:
                spec = {"source": source, "seeds": seeds, "budget": {"nodes": None}, "concurrency": 4}
                guided_count, baseline_count = compare_call_counts(daemon, papers, task, spec)
                ratios.append(baseline_count / guided_count)
                print(
                    f"{task['name']}: {guided_count} calls against {baseline_count}, {ratios[-1]:.1f} times fewer",
                    flush=True,
                )
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f} times fewer")


if __name__ == "__main__":
    run_benchmark(*map(int, sys.argv[1:]))
