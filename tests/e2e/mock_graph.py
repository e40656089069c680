"""The graph behind the mock services, with a Boolean search over its texts."""

import collections
import functools
import random
import re


def make_doi(node):
    return f"10.5555/paper.{node}"


def split_words(text):
    return re.findall(r"\w+", text.lower())


class MockGraph:
    """Nodes are positive integers. `out_links` maps each to its targets, and `texts` to its title or bio.

    `papers` may override a node's bibliographic defaults (see get_paper). A `doi` of None means that it has none.
    """

    def __init__(self, out_links, texts, papers=None):
        self.out_links, self.texts, self.papers = out_links, texts, papers or {}
        self.in_links = {node: [] for node in out_links}
        for node, targets in out_links.items():
            for target in targets:
                self.in_links[target].append(node)
        self.nodes_by_doi = {paper["doi"].lower(): node for node, paper in self.papers.items() if paper.get("doi")}

    @classmethod
    def generate(cls, core_count=30, leaf_count=110):
        """Every third core node is about otters. The leaves link to node 1."""
        rng = random.Random(4)
        core = range(1, core_count + 1)
        out_links = {node: sorted({node % core_count + 1, *rng.sample(core, 3)} - {node}) for node in core}
        out_links |= {leaf: [1] for leaf in range(core_count + 1, core_count + leaf_count + 1)}
        return cls.from_links(out_links, lambda node: node % 3 == 0 and node in core)

    @classmethod
    def from_links(cls, out_links, is_target=lambda node: node % 3 == 0):
        """A node that is only a link's target gets no links of its own."""
        out_links = {target: [] for targets in out_links.values() for target in targets} | out_links
        return cls(out_links, {n: f"{'Otters' if is_target(n) else 'Bricks'} of kind {n}" for n in sorted(out_links)})

    def get_paper(self, node):
        defaults = {
            "title": self.texts[node],
            "abstract": "An apt apt abstract.",
            "doi": make_doi(node),
            "year": 2020,
            "authors": [("Author", "A")],
            "venue": "Journal J",
            "volume": "12",
            "issue": "3",
            "pages": (10 * node, 10 * node + 9),
            "is_retracted": False,
        }
        return defaults | self.papers.get(node, {})

    def get_edges(self):
        return {frozenset((node, target)) for node, targets in self.out_links.items() for target in targets}

    def get_words(self, node):
        return split_words(f"{self.texts[node]} {self.papers.get(node, {}).get('abstract') or ''}")

    @functools.cached_property
    def word_counts(self):
        """Maps each word to its count in each node that has it."""
        index = collections.defaultdict(collections.Counter)
        for node in self.out_links:
            for word in self.get_words(node):
                index[word][node] += 1
        return dict(index)

    def search(self, query, first_year=None, last_year=None):
        """Returns the matching nodes, most occurrences first.

        The query has AND, OR, NOT, parentheses, "phrases" and trailing wildcards. Adjacent terms mean AND.
        """
        scores = QueryEvaluator(self, query).evaluate_disjunction()
        years = range(int(first_year or 0), int(last_year or 9999) + 1)
        nodes = [node for node in scores if self.papers.get(node, {}).get("year", 2020) in years]
        return sorted(nodes, key=lambda node: (-scores[node], node))


class QueryEvaluator:
    """A recursive descent parser whose methods return a score for each matching node."""

    def __init__(self, graph, query):
        self.graph = graph
        self.tokens = collections.deque(re.findall(r'"[^"]*"|[()]|\w+\*?', query))

    def accept(self, token):
        return bool(self.tokens) and self.tokens[0] == token and self.tokens.popleft()

    def evaluate_disjunction(self):
        scores = collections.Counter(self.evaluate_conjunction())
        while self.accept("OR"):
            scores.update(self.evaluate_conjunction())
        return scores

    def evaluate_conjunction(self):
        scores = self.evaluate_term()
        while self.tokens and self.tokens[0] not in ("OR", ")"):
            self.accept("AND")
            other = self.evaluate_term()
            scores = {node: scores[node] + other[node] for node in scores.keys() & other.keys()}
        return scores

    def evaluate_term(self):
        if self.accept("NOT"):
            return dict.fromkeys(self.graph.out_links.keys() - self.evaluate_term().keys(), 0)
        if self.accept("("):
            scores = self.evaluate_disjunction()
            self.accept(")")
            return scores
        token = self.tokens.popleft().lower() if self.tokens else ""
        index = self.graph.word_counts
        if token.endswith("*"):
            return sum((counts for word, counts in index.items() if word.startswith(token[:-1])), collections.Counter())
        words = split_words(token) or [""]
        phrase = f" {' '.join(words)} "
        return {
            node: count
            for node, count in index.get(words[0], {}).items()
            if len(words) == 1 or phrase in f" {' '.join(self.graph.get_words(node))} "
        }
