"""A scripted reviewer that knows every node's true class."""

from harness import wait_until


class SimulatedReviewer:
    def __init__(self, daemon, session, targets):
        self.daemon, self.session, self.targets, self.reviewed_ids = daemon, session, targets, set()

    def set_label(self, node, label):
        return self.daemon.post(f"{self.session}/labels", {"node": node, "label": label})

    def review_next(self):
        """Labels the first node of the review queue, and returns whether there was one."""
        for node in self.daemon.get(f"{self.session}/review?limit=1")["nodes"]:
            self.set_label(node["id"], "target" if node["id"] in self.targets else "other")
            self.reviewed_ids.add(node["id"])
            return True
        return False

    def review_all(self):
        """Empties the review queue each time the session stops, until it has ended with an empty queue."""

        def drain_queue():
            status = self.daemon.wait_for_state(self.session, "waiting", "finished", "failed")
            while self.review_next():
                pass
            return status["state"] != "waiting" and not status["to_review"]

        wait_until(drain_queue, "the session to end with an empty review queue")

    def get_precision_and_recall(self, exclude_reviewed=False):
        """Scores the labels of the fetched nodes; `exclude_reviewed` leaves out those that this reviewer set."""
        excluded = self.reviewed_ids if exclude_reviewed else set()
        steps = [step for step in self.daemon.get_steps(self.session) if step["node"] not in excluded]
        predicted = {step["node"] for step in steps if step["label"] == "target"}
        actual = self.targets & {step["node"] for step in steps}
        return len(predicted & actual) / max(len(predicted), 1), len(predicted & actual) / max(len(actual), 1)
