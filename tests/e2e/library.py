"""An invented literature on three topics, served as OpenAlex would serve it."""

import random

from mock_graph import MockGraph, make_doi
from services import OpenAlex

TOPICS = [
    (
        ["Insulin pump therapy", "Closed-loop insulin delivery", "Basal insulin dosing", "Inhaled insulin"],
        ["glucose control", "nocturnal hypoglycaemia", "time in range", "ketoacidosis"],
    ),
    (
        ["Statin treatment", "Salt reduction", "Home pressure monitoring", "Cardiac rehabilitation"],
        ["stroke", "arterial stiffness", "heart failure", "cholesterol"],
    ),
    (
        ["Light therapy", "Melatonin", "Later school hours", "Evening screen use"],
        ["sleep onset", "daytime fatigue", "circadian phase", "insomnia"],
    ),
]
GROUPS = ["children", "adolescents", "older adults", "pregnancy", "athletes", "shift workers", "rural clinics"]
DESIGNS = ["a randomised trial", "a cohort study", "a pilot study", "a registry analysis"]


class Paper:
    def __init__(self, number, rng):
        treatments, outcomes = TOPICS[number % len(TOPICS)]
        treatment, outcome, group = rng.choice(treatments), rng.choice(outcomes), rng.choice(GROUPS)
        self.doi = make_doi(number + 1)
        self.relevant = number % len(TOPICS) == 0
        self.title = f"{treatment} and {outcome} in {group}: {rng.choice(DESIGNS)} of {number + 40} participants"
        self.abstract = (
            f"{treatment} is widely used, yet its effect on {outcome} in {group} is uncertain. We followed "
            f"{number + 40} participants for {rng.randrange(6, 40)} months and compared {treatment.lower()} with "
            f"usual care. The secondary outcome was {rng.choice(outcomes)}. The benefit was largest in those who "
            f"started early, and {rng.choice(treatments).lower()} deserves a trial of its own."
        )

    def ris(self, with_doi=True):
        return f"TY  - JOUR\nTI  - {self.title}\n" + (f"DO  - {self.doi}\n" if with_doi else "") + "ER  - \n\n"


class Library(OpenAlex):
    """Paper N is node N + 1. It cites three earlier papers on its topic, and two on any."""

    def __init__(self, size=300):
        rng = random.Random(1)
        self.papers = [Paper(number, rng) for number in range(size)]
        references = {}
        for node in range(1, size + 1):
            earlier, on_topic = range(1, node), range(node - len(TOPICS), 0, -len(TOPICS))
            cited = rng.sample(on_topic, min(3, len(on_topic))) + rng.sample(earlier, min(2, len(earlier)))
            references[node] = sorted(set(cited))
        titles = {node: paper.title for node, paper in enumerate(self.papers, 1)}
        abstracts = {node: {"abstract": paper.abstract} for node, paper in enumerate(self.papers, 1)}
        super().__init__(MockGraph(references, titles, abstracts))
