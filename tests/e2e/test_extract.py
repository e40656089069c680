"""`spoor extract`, with markdown-it and html5lib as the readers of its Markdown."""

import html
import json
import lzma
import random
import re
import runpy

import html5lib
import pytest
from markdown_it import MarkdownIt

from harness import run_cli
from sites import make_article, make_pdf, make_sentences

render_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


@pytest.fixture
def extract(tmp_path):
    """extract(*contents) writes each content to a file, and returns the records."""

    def run_extract(*contents, options=()):
        paths = [tmp_path / str(index) for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
        return [json.loads(line) for line in run_cli("extract", *options, *paths).stdout.split("\n")[:-1]]

    return run_extract


def test_an_article_keeps_its_structure_and_loses_its_surroundings(extract):
    content = f"""<p>{make_sentences(1)} See <a href="/map#north">the <b>map</b></a> or <code>a*b</code>.</p>
        <h2>Method</h2><p>{make_sentences(2)}</p>
        <ol start="9"><li>Walk the bank<ul><li>upstream<li>downstream</ul><li>Count <em>all</em> tracks</ol>
        <pre><code class="language-python">if x &lt; 1:\n    print("```")</code></pre>
        <table><tr><th>River<th>Year<th>Count<tr><td rowspan="2">Wye<td>2019<td>1|2<tr><td><td>7</table>
        <blockquote><p>First words.<p>Last words.</blockquote><p>{make_sentences(3)}</p>"""
    sidebar = "<h3>Related posts</h3><ul><li><a href=/x>Ten things to buy</a><li><a href=/y>Our newsletter</a></ul>"
    [record] = extract(make_article("Otter census", content, "/news", "/sport", sidebar=sidebar)[1])
    assert list(record) == ["file", "text", "markdown", "title", "author", "date", "language"]
    assert not re.search("Related|Section|Copyright", record["text"]) and make_sentences(3) in record["text"]
    assert record["markdown"].split("\n\n") == [
        "# Otter census",
        f"{make_sentences(1)} See [the **map**](/map#north) or `a*b`.",
        "## Method",
        make_sentences(2),
        "9. Walk the bank\n   - upstream\n   - downstream\n10. Count *all* tracks",
        '````python\nif x < 1:\n    print("```")\n````',
        "| River | Year | Count |\n| --- | --- | --- |\n| Wye | 2019 | 1\\|2 |\n| | | 7 |",
        "> First words.\n>\n> Last words.",
        make_sentences(3),
    ]


def test_text_stays_text_in_markdown(extract):
    tags = "<p> <li> <ul> </ul> <ol> <h2> </h2> <b> </b> <i> </i> <code> </code> <br> <pre> </pre>".split()
    tags += [
        "<blockquote>",
        "</a>",
        "<a href='/a (b)'>",
        "<a href=' java\nscript:x'>",
        "<table><tr><td>a<td>b<tr><td>",
        "<td>",
        "</table>",
    ]
    texts = [*"*_`#>-+=|\\![]()~é ", "1. ", "word", " word ", "<b>", "&amp;", "---", "![a](b)", "\n"]
    rng = random.Random(3)
    pages = ["<body>x" + "".join(rng.choices(tags + 2 * [*map(html.escape, texts)], k=30)) for _ in range(400)]
    for page, record in zip(pages, extract(*pages, options=["--content", "body"]), strict=True):
        rendered = render_markdown(record["markdown"])
        shown = "".join(html5lib.parse(rendered).itertext())
        assert "".join(shown.split()) == "".join(record["text"].split()), (page, record["markdown"])
        assert "script:" not in record["markdown"] and "<img" not in rendered


@pytest.mark.parametrize(
    "markup, author, date",
    [
        ('<p class="byline">By Ann Lee | 4 March 2021</p>', "Ann Lee", "2021-03-04"),
        (
            '<p><a rel="author" href="/ann">Ann Lee</a>, <time datetime="2021-03-04">last week</time>',
            "Ann Lee",
            "2021-03-04",
        ),
        (
            '<script type="application/ld+json">{"@graph": [{"author": [{"@id": "#a"}, {"name": "Bo"}], '
            '"dateModified": "2022-01-01", "datePublished": "2021-03-04"}, {"@id": "#a", "name": "Ann"}]}</script>',
            "Ann, Bo",
            "2021-03-04",
        ),
        ("", None, None),
    ],
)
def test_author_and_date_are_found(extract, markup, author, date):
    [record] = extract(make_article("Rivers", f"{markup}<p>{make_sentences(1, 20)}</p>")[1])
    assert (record["title"], record["author"], record["date"]) == ("Rivers", author, date)


def test_detection_overrides_a_wrong_declared_language(extract):
    german = (
        "Der Fischotter lebt an Flüssen und Seen, wo er sich vor allem von Fischen ernährt und seine Jungen aufzieht."
    )
    pages = [f'<html lang="en-GB"><p>{text}' for text in (german, make_sentences(1), "Hm")] + ["<p>" + german, "<p>Hm"]
    assert [record["language"] for record in extract(*pages)] == ["de", "en-GB", "en-GB", "de", None]


def test_formats_and_charsets_are_detected(extract):
    page = "<p>Café “Loutre”, près de la rivière où l’on déjeune à l’été.</p>"
    contents = [page.encode(charset) for charset in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    records = extract(*contents, make_pdf("Census", ["One otter"], "x"), "Notes\n\n1 < 2", "")
    assert [record["text"] for record in records] == [page[3:-4]] * 4 + ["One otter", "Notes\n\n1 < 2", ""]


def test_an_unreadable_file_is_named_and_the_others_are_printed(tmp_path):
    (tmp_path / "image").write_bytes(b"\x89PNG\0")
    (tmp_path / "page").write_text("<p>Text")
    with open(tmp_path / "large", "wb") as file:
        file.truncate((64 << 20) + 1)
    result = run_cli("extract", "absent", "image", "large", "page", check=False, cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["text"]) == (1, "Text")
    assert re.search("absent: No such.*\nimage: .*binary data\nlarge: .*64 MiB\n.*3 of 4 files", result.stderr)


@pytest.mark.slow
def test_accuracy_on_real_pages_has_not_regressed(extract, data_directory):
    """The model was fitted to these pages, so this only detects a mismatch between it and the features."""
    with lzma.open(data_directory / "pages/wcxb-dev.jsonl.xz", "rt", encoding="utf8") as lines:
        pages = [json.loads(line) for _, line in zip(range(150), lines, strict=False)]
    records = extract(*(b"\xef\xbb\xbf" + page["html"].encode(errors="replace") for page in pages))
    score_pages = runpy.run_path(data_directory / "bench/score_pages.py")["score_pages"]
    scores = score_pages(pages, {page["id"]: record for page, record in zip(pages, records, strict=True)})
    assert scores["f1"] > 0.88 and scores["date accuracy"] > 0.75
