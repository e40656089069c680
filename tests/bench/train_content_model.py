#!/usr/bin/env python3
"""Fits src/extract/content_model.bin, and prints its word F1, cross-validated by domain.

The data is WCXB (Murrough Foley, 2026, CC BY 4.0), in $SPOOR_DATA/pages. The C code computes all tokens and features
and makes the scored selections. The trees are fitted to features from lexicons that have not seen the page's fold."""

import argparse
import ctypes
import html
import json
import lzma
import random
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import urlsplit

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, SOURCE_DIRECTORY  # noqa: E402

FOLD_COUNT = 5
EXCLUDED_FOLDS = [*range(FOLD_COUNT), None]
PAGE_KINDS = [{"article"}, {"forum"}, {"product"}, {"collection", "listing"}, {"documentation"}]
LEXICON_UNIT = 32
LEXICON_MAX_TOKENS = 11000
GENERATED_SHARE = 0.5
SLOT_TYPE = np.dtype([("check", "<u2"), ("weights", "i1", 1 + len(PAGE_KINDS))])
WORD = re.compile(r"\w+")


class Dimensions(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_uint32) for name in ("feature_count", "slot_count", "leaf_count", "tree_count", "max_tokens")
    ]


def build_library(directory: Path) -> ctypes.CDLL:
    entities = directory / "entities.c"
    entities.write_bytes(subprocess.check_output([SOURCE_DIRECTORY / "build-aux/list-entities.py"]))
    modules = "extract/html extract/document extract/lexicon extract/features extract/forest extract/content"
    sources = [SOURCE_DIRECTORY / f"src/{name}.c" for name in [*modules.split(), "base/error", "base/near_miss"]]
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True).split()
    command = ["gcc", "-std=gnu23", "-D_GNU_SOURCE", "-O1", "-shared", "-fPIC", "-I", SOURCE_DIRECTORY / "src"]
    bindings = Path(__file__).with_name("content_model_bindings.c")
    subprocess.run([*command, "-o", directory / "extract.so", bindings, entities, *sources, *flags, "-lm"], check=True)
    library = ctypes.CDLL(directory / "extract.so")
    library.document_parse.restype = ctypes.c_void_p
    library.get_blocks.restype = ctypes.c_char_p
    return library


def get_pointer(array: np.ndarray) -> ctypes.c_void_p:
    return array.ctypes.data_as(ctypes.c_void_p)


def label_blocks(block_words: list[list[str]], expected_text: str) -> np.ndarray:
    """Returns how many words of each block are main content. Common runs of words are matched, longest first."""
    words = [word for block in block_words for word in block]
    lines = [WORD.findall(line) for line in expected_text.lower().splitlines()]
    expected = [word for line in lines for word in line]
    positions = defaultdict(list)
    for index, trigram in enumerate(zip(expected, expected[1:], expected[2:], strict=False)):
        positions[trigram].append(index)
    runs = []
    for start, trigram in enumerate(zip(words, words[1:], words[2:], strict=False)):
        for expected_start in positions.get(trigram, ())[:30]:
            if start and expected_start and words[start - 1] == expected[expected_start - 1]:
                continue
            length, max_length = 3, min(len(words) - start, len(expected) - expected_start)
            while length < max_length and words[start + length] == expected[expected_start + length]:
                length += 1
            runs.append((-length, start, expected_start))
    is_matched, is_used = bytearray(len(words)), bytearray(len(expected))
    for negated_length, start, expected_start in sorted(runs):
        for offset in range(-negated_length):
            if not is_matched[start + offset] and not is_used[expected_start + offset]:
                is_matched[start + offset] = is_used[expected_start + offset] = 1
    bounds = np.cumsum([0, *map(len, block_words)])
    counts = np.diff(np.concatenate([[0], np.cumsum(is_matched)])[bounds])

    # A block of one or two words counts if those are left over and it lies close to matched text.
    unused = Counter(word for word, used in zip(expected, is_used, strict=True) if not used)
    nearby_counts = np.convolve(counts, np.ones(7))[3:-3]
    for index in np.argsort(-nearby_counts, kind="stable"):
        block = block_words[index]
        if nearby_counts[index] and not counts[index] and len(block) <= 2 and all(unused[word] > 0 for word in block):
            unused.subtract(block)
            counts[index] = len(block)
    return counts


class Page:
    def __init__(self, library: ctypes.CDLL, record: dict[str, Any], max_tokens: int) -> None:
        self.id, self.kind, self.html = (
            record["id"],
            record["type"],
            record["html"].replace("\0", " ").encode(errors="replace"),
        )
        labels = (urlsplit(record["url"]).hostname or self.id).split(".")
        site_name = [label for label in labels[:-1] if label not in ("co", "com", "org", "gov", "ac")] or labels
        self.fold = zlib.crc32(site_name[-1].encode()) % FOLD_COUNT
        self.document = ctypes.c_void_p(library.document_parse(self.html, None))
        library.get_counts(self.document, get_pointer(counts := np.zeros(2, np.uint32)))
        self.block_count = int(counts[0])
        offsets, self.block_ranges = (np.zeros((count, 2), np.uint32) for count in counts)
        self.block_tokens, self.element_tokens = (np.zeros((count, max_tokens), np.uint32) for count in counts)
        text = library.get_blocks(self.document, get_pointer(offsets), get_pointer(self.block_tokens))
        library.get_elements(self.document, get_pointer(self.block_ranges), get_pointer(self.element_tokens))
        self.block_words = [WORD.findall(text[start:end].decode().lower()) for start, end in offsets.tolist()]
        self.expected_words = Counter(WORD.findall(record["text"].lower()))
        self.word_counts = np.array([len(words) for words in self.block_words], float)
        self.main_counts = label_blocks(self.block_words, record["text"]) if self.block_count else np.zeros(0)
        self.labels = self.main_counts / np.maximum(self.word_counts, 1)
        # A block's effect on its page's F1. A page whose expected text is mostly absent from the HTML counts less.
        coverage = self.main_counts.sum() / max(self.expected_words.total(), 1)
        self.weights = np.minimum(self.word_counts / (self.expected_words.total() + 100), 0.1) * coverage
        # The trees get flatter weights, so that they also learn from short blocks.
        weights = (self.word_counts + 1) ** 0.7
        weights *= coverage / (weights @ self.labels + 30)
        self.tree_weights = weights / max(1, weights.sum() / 3) ** 0.7

    def compute_f1(self, is_main: np.ndarray) -> float:
        words = Counter(word for index in np.flatnonzero(is_main) for word in self.block_words[index])
        total = words.total() + self.expected_words.total()
        return 2 * (words & self.expected_words).total() / total if total else 1.0


def generate_simple_page(rng: random.Random, record: dict[str, Any], filler_text: str) -> dict[str, Any]:
    """Puts a part of a record's text in a plain template. WCXB has hardly any page of a small, hand-written site."""
    lines = [html.escape(line) for line in record["text"].splitlines() if line.strip()]
    start = rng.randrange(len(lines))
    lines = lines[start : start + rng.choice([1, 2, 3, 5, 8, 15, 30])]
    filler_words = html.escape(filler_text).split()

    def make_phrase(min_length: int, max_length: int) -> str:
        first = rng.randrange(len(filler_words))
        return " ".join(filler_words[first : first + rng.randint(min_length, max_length)]).capitalize()

    def make_links(max_count: int, max_length: int) -> str:
        links = [f'<a href="/{index}">{make_phrase(1, max_length)}</a>' for index in range(rng.randint(2, max_count))]
        return rng.choice([" | ".join(links), *2 * ["<ul><li>" + "<li>".join(links) + "</ul>"]])

    def wrap(content: str, tags: str, names: str) -> str:
        if rng.random() < 0.5:
            return f"<{(tag := rng.choice(tags.split()))}>{content}</{tag}>"
        return f'<div {rng.choice(["class", "id"])}="{rng.choice(names.split())}">{content}</div>'

    def make_structure() -> str:
        rows = "".join(f"<tr><td>{make_phrase(1, 3)}<td>{rng.randrange(999)}" for _ in range(rng.randint(2, 6)))
        items = "".join(f"<li>{make_phrase(1, 8)}" for _ in range(rng.randint(2, 6)))
        code = f"<pre>{make_phrase(2, 9)}</pre>"
        return rng.choice(
            [f"<table>{rows}</table>", f"<ul>{items}</ul>", code, f"<blockquote>{make_phrase(3, 20)}</blockquote>"]
        )

    title = make_phrase(1, 7)
    content = f"<h1>{title}</h1>" + "".join(
        (f"<h2>{line}</h2>" if len(line) < 40 else f"<p>{line}</p>") + (make_structure() if rng.random() < 0.15 else "")
        for line in lines
    )
    text = html.unescape(re.sub("<[^>]*>", "\n", content))
    sidebar = "".join(
        rng.choice([f"<p>{make_phrase(5, 60)}.</p>", f"<h3>{make_phrase(1, 3)}</h3>{make_links(8, 7)}"])
        for _ in range(rng.randint(1, 3))
    )
    sidebar = wrap(
        sidebar, "aside", "sidebar sidebar side ad ads advert advertisement promo sponsor related widget banner"
    )
    content = wrap(content, "main article", "content main post entry article body") if rng.random() < 0.8 else content
    columns = "".join(rng.sample([content, sidebar], 2)) if rng.random() < 0.8 else content
    parts = [
        wrap(f'<a href="/">{make_phrase(1, 3)}</a>', "header", "header top masthead logo") * (rng.random() < 0.6),
        wrap(make_links(12, 2), "nav", "nav menu navbar navigation") * (rng.random() < 0.9),
        rng.choice([columns, f'<div class="{rng.choice(["wrapper", "container", "page"])}">{columns}</div>']),
        wrap(f"<p>{make_phrase(3, 25)}</p>{make_links(5, 2) * rng.randrange(2)}", "footer", "footer bottom")
        * (rng.random() < 0.8),
    ]
    return {**record, "type": "generated", "text": text, "html": f"<title>{title}</title>{''.join(parts)}"}


def read_pages(library: ctypes.CDLL, records: Iterable[dict[str, Any]], max_tokens: int) -> list[Page]:
    rng, pages = random.Random(1), []
    for record in records:
        pages.append(Page(library, record, max_tokens))
        if len(record["text"].split()) > 600 and rng.random() < GENERATED_SHARE:
            middle = len(record["text"]) // 2
            first_half = {**record, "text": record["text"][:middle]}
            pages.append(Page(library, generate_simple_page(rng, first_half, record["text"][middle:]), max_tokens))
            pages[-1].weights *= 0.5
            pages[-1].tree_weights *= 0.5
    return pages


def fit_logistic(matrix: sparse.csr_array, labels: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Returns the coefficients, without the intercept."""
    transposed = matrix.T
    scales = 1 / np.sqrt(transposed.power(2) @ weights / 5 + penalty)

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = parameters[1:] * scales
        log_odds = matrix @ coefficients + parameters[0] / np.sqrt(weights.sum())
        residuals = weights * (special.expit(log_odds) - labels)
        loss = weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + penalty * coefficients @ coefficients / 2
        gradient = (transposed @ residuals + penalty * coefficients) * scales
        return loss, np.concatenate([[residuals.sum() / np.sqrt(weights.sum())], gradient])

    start = np.zeros(matrix.shape[1] + 1)
    return optimize.minimize(compute_loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 20}).x[1:] * scales


def sample_rows(weights: np.ndarray, count: int = 150000) -> tuple[np.ndarray, np.ndarray]:
    """Samples about `count` rows in proportion to their weight. Returns their indexes and corrected weights."""
    scale = count / weights.sum()
    for _ in range(10):
        scale *= count / np.minimum(weights * scale, 1).sum()
    probabilities = np.minimum(weights * scale, 1)
    indexes = np.flatnonzero(np.random.default_rng(1).random(len(weights)) < probabilities)
    return indexes, weights[indexes] / probabilities[indexes]


class LexiconTrainer:
    def __init__(self, pages: list[Page], slot_count: int) -> None:
        self.pages, self.slot_count = pages, slot_count
        page_tokens = [np.unique(np.concatenate([page.block_tokens, page.element_tokens]))[1:] for page in pages]
        tokens, counts = np.unique(np.concatenate(page_tokens), return_counts=True)
        self.tokens = np.sort(tokens[np.argsort(-counts, kind="stable")[:LEXICON_MAX_TOKENS]])
        presence = sparse.vstack([self.encode_tokens(tokens[None]) for tokens in page_tokens], format="csr")
        self.page_matrix = sparse.diags_array(1 / np.sqrt(presence.sum(axis=1) + 1)) @ presence
        self.page_folds = np.array([page.fold for page in pages])
        self.examples = [self.collect_examples(self.describe_blocks), self.collect_examples(self.describe_elements)]

    def encode_tokens(self, tokens: np.ndarray) -> sparse.csr_array:
        rows, positions = np.nonzero(tokens)
        values = tokens[rows, positions]
        columns = np.searchsorted(self.tokens, values) % len(self.tokens)
        is_known = self.tokens[columns] == values
        entries = np.ones(is_known.sum()), (rows[is_known], columns[is_known])
        return sparse.csr_array(entries, shape=(len(tokens), len(self.tokens)))

    @staticmethod
    def describe_blocks(page: Page) -> tuple[np.ndarray, ...]:
        scales = 1 / np.sqrt(np.maximum(np.count_nonzero(page.block_tokens, axis=1), 1))
        weights = np.sqrt(page.weights)
        return page.block_tokens, scales, page.labels, weights / max(weights.sum(), 1) * 10

    @staticmethod
    def describe_elements(page: Page) -> tuple[np.ndarray, ...]:
        """An element's label is the share of its words that are main content. Repeated elements share one weight."""
        first, end = page.block_ranges.T
        words, main_words = (
            np.concatenate([[0], np.cumsum(counts)]) for counts in (page.word_counts, page.main_counts)
        )
        word_counts = words[end] - words[first]
        _, groups, group_sizes = np.unique(page.element_tokens.sum(axis=1), return_inverse=True, return_counts=True)
        weights = np.sqrt(np.minimum(word_counts / (main_words[-1] + 100), 0.3) / group_sizes[groups])
        weights[0] = 0
        labels = (main_words[end] - main_words[first]) / np.maximum(word_counts, 1)
        return page.element_tokens, np.ones(len(labels)), labels, weights * page.weights.any()

    def collect_examples(self, describe: Callable[[Page], tuple[np.ndarray, ...]]) -> tuple[Any, ...]:
        descriptions = [describe(page) for page in self.pages]
        tokens, scales, labels, weights = map(np.concatenate, zip(*descriptions, strict=True))
        folds = np.repeat(self.page_folds, [len(description[0]) for description in descriptions])
        rows, weights = sample_rows(weights)
        return sparse.diags_array(scales[rows]) @ self.encode_tokens(tokens[rows]), labels[rows], weights, folds[rows]

    def fit_weights(self, excluded_fold: int | None) -> np.ndarray:
        """Returns, for each token, its content weight and its weight for each kind of page."""
        columns = [
            sum(
                fit_logistic(matrix, labels, weights * (folds != excluded_fold), penalty)
                for (matrix, labels, weights, folds), penalty in zip(self.examples, (0.4, 4), strict=True)
            )
        ]
        is_real = np.array([page.kind != "generated" for page in self.pages])
        for kinds in PAGE_KINDS:
            labels = np.array([page.kind in kinds for page in self.pages], float)
            columns.append(
                fit_logistic(self.page_matrix, labels, 1.0 * (self.page_folds != excluded_fold) * is_real, 0.1)
            )
        return np.clip(np.round(np.column_stack(columns) * LEXICON_UNIT), -127, 127)

    def pack_lexicon(self, weights: np.ndarray, parities: Sequence[int] = (0, 1)) -> np.ndarray:
        """Parity 0 selects the tokens of text, and 1 those of elements."""
        slots = np.zeros(self.slot_count, SLOT_TYPE)
        for token, token_weights in zip(self.tokens.tolist(), weights, strict=True):
            if token % 2 in parities:
                index = token % self.slot_count
                while slots["check"][index]:
                    index = (index + 1) % self.slot_count
                slots[index] = token >> 16, token_weights
        return slots


def pack_trees(booster: lightgbm.Booster, leaf_count: int) -> bytes:
    """Converts LightGBM's trees, whose split i creates leaf i + 1, to `struct tree`."""
    packed = b""
    for tree in booster.dump_model()["tree_info"]:
        splits, values = [(0, 0, 127)] * (leaf_count - 1), np.zeros(leaf_count)

        def visit_node(
            node: dict[str, Any], leaf: int, splits: list[Any] = splits, values: np.ndarray = values
        ) -> None:
            if "leaf_value" in node:
                values[leaf] = node["leaf_value"]
                return
            splits[node["split_index"]] = node["split_feature"], leaf, int(node["threshold"])
            visit_node(node["left_child"], leaf)
            visit_node(node["right_child"], node["split_index"] + 1)

        visit_node(tree["tree_structure"], 0)
        scale = int(np.clip(np.ceil(np.abs(values).max() * 4096 / 127), 1, 255))
        packed += b"".join(struct.pack("Bbb", *split) for split in splits)
        packed += np.clip(np.round(values * 4096 / scale), -127, 127).astype(np.int8).tobytes() + bytes([scale])
    return packed


def fit_forests(
    library: ctypes.CDLL, variants: list[tuple[Page, np.ndarray, float]], dimensions: Dimensions
) -> dict[int | None, bytes]:
    """A variant is a page, the lexicon for its features, and a weight. Returns the packed trees by excluded fold."""
    block_counts = [page.block_count for page, _, _ in variants]
    features = np.zeros((sum(block_counts), dimensions.feature_count), np.int8)
    for (page, lexicon, _), start in zip(variants, np.cumsum([0, *block_counts[:-1]]), strict=True):
        library.get_features(page.document, get_pointer(lexicon), get_pointer(features[start:]))
    rows, weights = sample_rows(np.concatenate([page.tree_weights * weight for page, _, weight in variants]))
    labels = np.concatenate([page.labels for page, _, _ in variants])[rows]
    folds = np.repeat([page.fold for page, _, _ in variants], block_counts)[rows]
    parameters = {
        "objective": "cross_entropy",
        "num_leaves": dimensions.leaf_count,
        "learning_rate": 0.1,
        "feature_fraction": 0.15,
        "min_data_in_leaf": 100,
        "lambda_l2": 300,
        "max_bin": 63,
        "num_threads": 1,
        "force_col_wise": True,
        "verbosity": -1,
    }
    dataset = lightgbm.Dataset(
        features[rows].astype(np.float32), labels, weight=weights / weights.mean(), params=parameters
    )
    return {
        fold: pack_trees(
            lightgbm.train(parameters, dataset.subset(np.flatnonzero(folds != fold)), dimensions.tree_count),
            dimensions.leaf_count,
        )
        for fold in EXCLUDED_FOLDS
    }


def print_scores(title: str, library: ctypes.CDLL, pages: list[Page], models: dict[int | None, bytes]) -> None:
    scores = defaultdict(list)
    for page in pages:
        is_main = np.zeros(page.block_count, bool)
        library.get_selection(page.document, models[page.fold], get_pointer(is_main))
        f1 = page.compute_f1(is_main)
        scores["all real"] += [f1] * (page.kind != "generated")
        scores[page.kind].append(f1)
    print(title, *(f"{kind} {mean(values):.3f}" for kind, values in sorted(scores.items())), sep="\t", flush=True)


def train_model(library: ctypes.CDLL, all_pages: list[Page], dimensions: Dimensions) -> bytes:
    pages = [page for page in all_pages if page.block_count]
    trainer = LexiconTrainer(pages, dimensions.slot_count)
    weights = {fold: trainer.fit_weights(fold) for fold in EXCLUDED_FOLDS}
    # Partial lexicons stand for pages in other languages, and for pages with generated class names.
    lexicons = {
        title: {fold: trainer.pack_lexicon(weights[fold], parities) for fold in EXCLUDED_FOLDS}
        for title, parities in {"full": (0, 1), "no words": (1,), "no classes": (0,)}.items()
    }
    variants = [(page, lexicons["full"][page.fold], 1.0) for page in pages]
    variants += [(page, lexicons["no words"][page.fold], 0.5) for page in pages[::3]]
    variants += [(page, lexicons["no classes"][page.fold], 0.5) for page in pages[1::8]]
    forests = fit_forests(library, variants, dimensions)
    for title, by_fold in lexicons.items():
        print_scores(
            f"{title} lexicon", library, all_pages, {fold: by_fold[fold].tobytes() + forests[fold] for fold in forests}
        )
    return lexicons["full"][None].tobytes() + forests[None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SOURCE_DIRECTORY / "src/extract/content_model.bin")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        library = build_library(Path(directory))
    dimensions = Dimensions.in_dll(library, "dimensions")
    with lzma.open(DATA_DIRECTORY / "pages/wcxb-dev.jsonl.xz", "rt", encoding="utf8") as lines:
        pages = read_pages(library, map(json.loads, lines), dimensions.max_tokens)

    arguments.output.write_bytes(train_model(library, pages, dimensions))


if __name__ == "__main__":
    main()
