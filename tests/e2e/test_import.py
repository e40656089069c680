"""Reference files, through spoor import and POST /imports."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

from harness import run_cli

INPUTS = Path(__file__).parent / "inputs"
TITLE = "Über 5% of β cells & more"
PAPER = {
    "id": "10.1000/a_b",
    "title": TITLE,
    "doi": "10.1000/a_b",
    "pmid": "123",
    "year": 2020,
    "authors": ["Müller, J.", "Roe, R."],
    "venue": "Diabetes",
    "volume": "3",
    "issue": "2",
    "pages": "12-19",
    "type": "article",
    "text": TITLE + "\nOne. Two.",
}
FILES = {
    "ris": """Provider: a publisher

TY  - JOUR
T1  - Über 5% of <i>β</i>
cells & more
A1  - Müller, J.
A1  - Roe, R.
JO  - Diab.
JF  - Diabetes
Y1  - 2020/01/02/
VL  - 3
IS  - 2
SP  - 12
EP  - 19
N2  - One.

   Two.
DB  - PubMed
AN  - 123
UR  - http://dx.doi.org/10.1000/A_B
ER  -
""",
    "bibtex": r"""% me@example.org
@string{dia = "Dia"}
@comment{@misc{no, title = {no}}}
@Article{key, Title = {{\"U}ber 5\% of {$\beta$}
   cells \& \emph{more}}, author = "M\"{u}ller, J. and
   Roe, R. and others", journal = dia # {betes}, year = 2020, abstract = {One. Two.},
  doi = {10.1000/A\_B}, pmid = {123}, volume = 3, number = {2}, pages = {12 -- 19}, }
""",
    "nbib": """PMID- 123
DP  - 2020 Jan
TI  - Über 5% of β
      cells & more
LID - S1 [pii]
LID - 10.1000/A_B [doi]
AB  - One. Two.
FAU - Müller, J.
AU  - Müller J
FAU - Roe, R.
JT  - Diabetes
VI  - 3
IP  - 2
PG  - 12-19
PT  - Journal Article
""",
    "wos": f"""FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Müller, J.
   Roe, R.
TI {TITLE}
SO Diabetes
AB One. Two.
CR Doe J, 1999, DOI 10.1000/cited
PY 2020
VL 3
IS 2
BP 12
EP 19
DI 10.1000/A_B
PM 123
ER

EF
""",
    "wos-tab": "PT\tAU\tTI\tSO\tDE\tAB\tPY\tDI\tPM\tVL\tIS\tBP\tEP\n"
    f'J\tMüller, J.; Roe, R.\t{TITLE}\tDiabetes\t"open\tOne. Two.\t2020\t10.1000/A_B\t123\t3\t2\t12\t19\t\n',
    "endnote": f"%0 Journal Article\n%A Müller, J.\n%A Roe, R.\n%T {TITLE}\n%J Diabetes\n%D 2020\n%X One.\nTwo.\n"
    "%R doi:10.1000/A_B\n%M 123\n%W NLM\n%V 3\n%N 2\n%P 12–19\n",
    "endnote-xml": """<?xml version="1.0" encoding="UTF-8"?><xml><records><record><contributors>
<authors><author><style>Müller, J.</style></author><author>Roe, R.</author></authors>
<secondary-authors><author>Editor, E.</author></secondary-authors></contributors>
<titles><title><style>Über 5% of </style><style face="italic">β</style> cells &amp; more</title>
<secondary-title>Diabetes</secondary-title></titles><dates><year>2020</year></dates><abstract>One.&#xD;Two.</abstract>
<ref-type name="Journal Article">17</ref-type><volume>3</volume><number>2</number><pages>12-19</pages>
<accession-num>123</accession-num><electronic-resource-num>10.1000/A_B</electronic-resource-num>
<remote-database-provider>NLM</remote-database-provider></record></records></xml>""",
    "csv": "Search;insulin\n\nID;Article Title;Authors;Journal;Publication Year;DOI;PubMed ID;Abstract;"
    "Vol.;Issue;Pages;Type\n"
    f'1;{TITLE};"Müller, J.; Roe, R.";Diabetes;2020;https://doi.org/10.1000/A_B;123.0;"One.\nTwo.";3.0;2;12-19;Review\n',
    "refworks": f"RT Journal Article\nA1 Müller,J.\nA1 Roe,R.\nT1 {TITLE}\nJF Diabetes\nYR 2020\nVO 3\nIS 2\nSP 12\n"
    "OP 19\nAB One.\nTwo.\nDO 10.1000/A_B\nPMID 123\n",
    "ovid": """Database: Ovid MEDLINE(R) ALL <1946 to May 01, 2024>
Search Strategy:
1     insulin.ti. (1)

<1>
Unique Identifier
  123
Title
  Über 5% of β
  cells & more
Source
  Diabetes. 3(2):12-19, 2020 Jan.
Authors
  Muller J; Roe R
Authors Full Name
  Müller, J.; Roe,
  R.
Abstract
  One.

  Two.
Publication Type
  Journal Article.
Digital Object Identifier
  https://dx.doi.org/10.1000/A_B
Link to the Ovid Full Text or citation:
https://ovid.example.org/1
""",
    "pubmed-xml": """<?xml version="1.0"?><!DOCTYPE PubmedArticleSet PUBLIC "x" "pubmed.dtd"><PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID>123</PMID><Article><Journal><JournalIssue><Volume>3</Volume><Issue>2</Issue>
<PubDate><MedlineDate>2020 Jan-Feb</MedlineDate></PubDate></JournalIssue><Title>Diabetes</Title></Journal>
<ArticleTitle>Über 5% of <i>&#x3b2;</i> cells &amp; more</ArticleTitle>
<Pagination><StartPage>12</StartPage><EndPage>19</EndPage><MedlinePgn>12-9</MedlinePgn></Pagination>
<Abstract><AbstractText>One.</AbstractText><AbstractText>Two.</AbstractText></Abstract><AuthorList>
<Author><LastName>Müller</LastName><ForeName>J.</ForeName><Initials>J</Initials></Author>
<Author><LastName>Roe</LastName><Initials>R.</Initials></Author></AuthorList>
<PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList></Article>
<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><PMID>9</PMID></CommentsCorrections>
</CommentsCorrectionsList></MedlineCitation><PubmedData><ReferenceList><Reference><ArticleIdList>
<ArticleId IdType="doi">10.1000/cited</ArticleId><ArticleId IdType="pubmed">7</ArticleId></ArticleIdList></Reference>
</ReferenceList><ArticleIdList><ArticleId IdType="doi">10.1000/A_B</ArticleId></ArticleIdList></PubmedData>
</PubmedArticle></PubmedArticleSet>""",
}


@pytest.fixture
def import_file(tmp_path):
    def import_file(content, is_rejected=False):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        process = run_cli("import", "--json", tmp_path / "file", check=not is_rejected)
        assert process.returncode == is_rejected
        return process.stderr if is_rejected else json.loads(process.stdout)

    return import_file


def get_values(imported, key):
    return [record[key] for record in imported["records"]]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_record(import_file, name):
    text = FILES[name]
    for saved in (text, gzip.compress(text.replace("\n", "\r\n").encode("utf-16"))):
        imported = import_file(saved)
        assert (imported["format"], imported["problems"]) == (name, [])
        assert [{key: record[key] for key in PAPER} for record in imported["records"]] == [PAPER]


def test_exports_that_were_joined_are_all_read(import_file):
    names = ["ris", "nbib", "bibtex", "wos", "endnote", "refworks", "ris"]
    text = "\n\ufeff".join(FILES[name] for name in names)
    imported = import_file(text)
    assert get_values(imported, "text") == [PAPER["text"]] * len(names)
    assert [text.split("\n")[line - 1].lstrip("\ufeff")[:2] for line in get_values(imported, "line")] == [
        "TY",
        "PM",
        "@A",
        "PT",
        "%0",
        "RT",
        "TY",
    ]


def test_real_exports_give_their_record_counts(import_file, data_directory):
    directory = data_directory / "conformance/references"
    manifest = list(csv.DictReader((directory / "manifest.tsv").read_text().splitlines(), delimiter="\t"))
    imports = {row["file"]: import_file((directory / row["file"]).read_bytes()) for row in manifest}
    assert {name: len(imported["records"]) for name, imported in imports.items()} == {
        row["file"]: int(row["records"]) for row in manifest
    }
    assert all(all(get_values(imported, "title")) for imported in imports.values())
    assert [name for name, imported in imports.items() if imported["problems"]] == ["enw/ais.enl"]
    # The same papers, as different programs wrote them.
    for first, second in [
        ("ris/zotero.ris", "csv/excel.csv"),
        ("ris/scopus.ris", "csv/scopus.csv"),
        ("wos/plaintext.txt", "wos/tab-utf16.txt"),
        ("ris/openalex.ris", "csv/openalex.csv"),
    ]:
        for key in "doi", "volume", "year":
            assert set(get_values(imports[first], key)) == set(get_values(imports[second], key)), (first, key)


@pytest.mark.parametrize(
    "text, line, reason",
    [
        ("TY  - JOUR\nTI  - A\nTY  - JOUR\nPY  - 2020\nER  - \nTI  - B\nER  - \n", 3, "no title"),
        ("TY  - JOUR\nTI  - A\nER  - \nTY  - JOUR\nTI  - B", 4, "truncated"),
        ("@book{a, title={A}}\n@book{x, title={{X},\n year=1\n@book{b, title={B}}", 2, "not closed"),
        ('title,year\nA,1\n"X,2\nB,"3"\n', 3, "not closed"),
        ("title,year\nA,1\nX, or Y,2\nB,3\n", 3, "3 cells"),
        ("%T A\n%0 Book\n\n%T X\n\n%0 Book\n%T B\n", 4, '"X" has no type'),
        (
            "<xml><records><record><title>A</title></record>\n<record><title>&x;</record>\n<record><title>B</title></record>",
            2,
            "well-formed",
        ),
    ],
)
def test_a_bad_record_is_listed_and_the_rest_are_read(import_file, text, line, reason):
    imported = import_file(text)
    assert get_values(imported, "title") == ["A", "B"]
    [problem] = imported["problems"]
    assert problem["line"] == line and reason in problem["reason"]


def test_pasted_ids_are_recognized(import_file):
    imported = import_file(
        "# mine\n1. https://doi.org/10.1000/A\n- PMID: 12\n10.1000/b, doi:10.1000/c;W7\n\n34 56\n"
        "https://pubmed.ncbi.nlm.nih.gov/78/\nDoe J (2020). A title. Cell 1, 2. doi:10.1000/d.\n"
        "https://example.org/a,b\nWashington,_D.C.\nWhat is a DOI\nDOI: 10.1000/e\n"
    )
    assert get_values(imported, "id") == [
        "10.1000/a",
        "pmid:12",
        "10.1000/b",
        "10.1000/c",
        "W7",
        "34",
        "56",
        "pmid:78",
        "10.1000/d",
        "https://example.org/a,b",
        "Washington,_D.C.",
        None,
        "10.1000/e",
    ]
    assert imported["records"][-2]["title"] == "What is a DOI"
    assert get_values(import_file("DOI\n10.1000/A\n"), "id") == ["10.1000/a"]


def test_numbers_are_taken_for_ids_only_where_they_are(import_file):
    assert get_values(import_file("id,title\n1,A\nW2,B\n"), "id") == [None, "W2"]
    assert get_values(
        import_file("TY  - JOUR\nTI  - A\nDB  - Embase\nMedline\nAN  - 5\nC2  - 6\nID  - 7\nER  - "), "id"
    ) == [None]
    spellings = [
        "12,345,678",
        "12.345.678",
        "12 345 678",
        "1.2345678E+07",
        "12345678.000",
        "１２３４５６７８",
        "1.23E+07",
    ]
    assert get_values(import_file("title;pmid\n" + "".join(f"A;{number}\n" for number in spellings)), "pmid") == [
        "12345678"
    ] * 6 + [None]


def test_labels_are_read(import_file):
    notes = [
        "ASReview_relevant",
        "a note\nASReview_irrelevant",
        "ASReview_not_seen",
        'RAYYAN-INCLUSION: {"A"=>"Included"}',
        'RAYYAN-INCLUSION: {"A"=>"Included", "B"=>"Excluded"}',
    ]
    assert get_values(
        import_file("".join(f"TY  - JOUR\nTI  - A\nN1  - {note}\nER  - \n" for note in notes)), "label"
    ) == ["target", "other", None, "target", None]
    assert get_values(import_file("title,included\nA,1\nB,0\nC,\nD,-1\n"), "label") == ["target", "other", None, None]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "no references"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"PK\3\4....", "archive is corrupt"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (b'<?xml version="1.0"?><modsCollection><mods>', "MODS"),
        (b"Scopus\nEXPORT DATE: 1 May 2024\n\nDoe J.\nOtter diet\n", "Scopus plain text"),
        (b"1. Cell. 2020;3(2):12-9.\n\nOtter diet.\n\nDoe J.\n\nPMID: 123\n", "PubMed's Abstract text"),
        (b"1: Doe J. Otter diet in\nupland rivers. Cell. 2020. PMID: 123.\n", "PubMed's Summary text"),
        (b"Title: Otter diet\nAuthor: Doe J\n\nTitle: Herons\nAuthor: Roe R\n", "tagged format"),
        (b"Title\n  Otter diet\nAuthor\n  Doe J\n", "tagged format"),
        (b"XA  - Otter diet\nXB  - Doe J\nXC  - 2020\n", "tagged format"),
        (b"Paper;Who;When\nOtter diet;Doe J;2020\nHerons;Roe R;2021\n", "table without a column"),
        (
            ("Otters " + "eat fish in upland rivers, and herons nest on the gravel islands\n" * 6).encode(),
            "wrapped lines",
        ),
        (b"<!DOCTYPE html><html>", "web page"),
        (b'[{"title": "A"}]', "JSON"),
        (bytes(range(1, 128)), "not a text file"),
        (gzip.compress(b"10.1000/a\n", mtime=0)[:-6], "truncated"),
    ],
)
def test_other_files_are_refused_with_the_cause(import_file, content, message):
    assert message in import_file(content, is_rejected=True)


def test_titles_are_not_taken_for_another_format(import_file):
    titles = ["AI in medicine", "RT-PCR: a review", "Source and title of a volume", "Otters, herons, and voles"]
    titles += ["Abstract art: a history", "mRNA vaccines", "Total", "US policy; a study"]
    assert get_values(import_file("\n".join(titles)), "title") == [*titles[:6], None, titles[7]]


@pytest.mark.parametrize("path", sorted(INPUTS.glob("references/*")), ids=lambda path: path.name)
def test_stored_inputs_give_their_expected_fields(import_file, path):
    expected = json.loads((path / "expected.json").read_text())["records"]
    records = import_file(next(path.glob("input.*")).read_bytes())["records"]
    assert [{key: record[key] for key in fields} for record, fields in zip(records, expected, strict=True)] == expected


def test_pubmed_xml_gives_references_and_retractions(import_file):
    [record] = import_file(FILES["pubmed-xml"])["records"]
    assert (record["references"], record["retracted"]) == (["10.1000/cited"], True)


def test_ovid_short_tags_are_read_and_numbered_ris_stays_ris(import_file):
    text = "<1. >\nVN  - Ovid Technologies\nDB  - Embase\nUI  - 77\nAU  - Doe, Jo [Author]\nTI  - Otter diet\n\n"
    imported = import_file(text * 2)
    assert [(record["id"], record["authors"]) for record in imported["records"]] == [(None, ["Doe, Jo"])] * 2
    assert import_file("<1. >\nTY  - JOUR\nTI  - A\nER  - \n\n" * 2)["format"] == "ris"


@pytest.mark.parametrize(
    "source, pages",
    [
        ("J. River Ecol. (2014) 3:2 (152-160). Date of Publication: 2014", "152-160"),
        ("J. River Ecol. (2014) 3:2 Article Number: e15. Date of Publication: 1 Dec 2014", "e15"),
        ("J. River Ecol.. 2014 Feb 3;3(2):152-60. doi: 10.1000/a.", "152-60"),
        ("J. River Ecol.. Vol.3(2), Feb 2014, pp. 152-160.", "152-160"),
        ("J. River Ecol.. 3(2):S152-60, 2014 Feb.", "S152-60"),
        ("J. River Ecol.. 3 (2) (pp 152-160), 2014. Date of Publication: 2014.", "152-160"),
        ("J. River Ecol., v3 n2 p152-160 Feb 2014", "152-160"),
    ],
)
def test_a_source_field_is_split(import_file, source, pages):
    [record] = import_file(f"Title\tSource\nA\t{source}\n")["records"]
    fields = [record[key] for key in ("venue", "year", "volume", "issue", "pages")]
    assert fields == ["J. River Ecol.", 2014, "3", "2", pages]


@pytest.mark.parametrize(
    "names, expected",
    [
        ("Doe J, van Roe RS.", ["Doe, J", "van Roe, RS"]),
        ("Doe, J., Roe, R.S., & Poe, P.", ["Doe, J.", "Roe, R.S.", "Poe, P."]),
        ("Jo Doe, Ra van der Roe", ["Doe, Jo", "van der Roe, Ra"]),
        ("Doe J.Roe R. S.O'Poe P.", ["Doe, J.", "Roe, R. S.", "O'Poe, P."]),
        ("Doe, Jo Ann", ["Doe, Jo Ann"]),
        ("Dos Santos, Ana Maria", ["Dos Santos, Ana Maria"]),
        ("Garcia Lopez, Ana Maria and Roe, Ra", ["Garcia Lopez, Ana Maria", "Roe, Ra"]),
        ("Doe, Jo (5897); World Health Organization; et al.", ["Doe, Jo", "World Health Organization"]),
    ],
)
def test_author_lists_are_split_and_inverted(import_file, names, expected):
    assert get_values(import_file(f"Title\tAuthors\nA\t{names}\n"), "authors") == [expected]


def test_invalid_bytes_are_listed_by_line(import_file):
    imported = import_file("title\nZugvögel\n".encode() + b"H\xe9rons\n" + "Möwen".encode() + b"\xc3\nOtters\n")
    assert get_values(imported, "title") == ["Zugvögel", "Hérons", "Möwen\ufffd", "Otters"]
    assert [problem["line"] for problem in imported["problems"]] == [3, 4]


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_workbook_is_read_from_its_first_sheet_of_references(import_file):
    rows = [["Search"], [], ["Title", None, "PMID", "Authors"], ['A "b", c', None, 12345678, "Doe, J.\nRoe, R."], ["D"]]
    imported = import_file(make_workbook(notes=[["Exported today"]], included=rows, excluded=rows))
    assert [(record["title"], record["id"], record["authors"], record["line"]) for record in imported["records"]] == [
        ('A "b", c', "pmid:12345678", ["Doe, J.", "Roe, R."], 4),
        ("D", None, [], 5),
    ]
    assert ['"excluded" was not read' in problem["reason"] for problem in imported["problems"]] == [True]
    assert get_values(import_file(make_workbook(dois=[["10.1000/a"], ["10.1000/b"]])), "id") == [
        "10.1000/a",
        "10.1000/b",
    ]


def test_a_workbook_has_a_limit_of_sheets_and_an_archive_is_no_workbook(import_file):
    sheets = {f"sheet{number}": [["title"], ["A"]] for number in range(101)}
    assert "100 sheets" in import_file(make_workbook(**sheets), is_rejected=True)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    assert "Word document" in import_file(buffer.getvalue(), is_rejected=True)


def test_a_file_says_whether_it_has_decisions(import_file):
    texts = ["title\nA\n", "title,included\nA,\n", 'TY  - JOUR\nTI  - A\nN1  - Spoor: {"id": "a"}\nER  - \n']
    texts.append("@misc{a, title = {A}, spoor-id = {a}}")
    assert [import_file(text)["has_labels"] for text in texts] == [False, True, True, True]


def test_xml_reads_no_entities(import_file, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    imported = import_file(
        f'<!DOCTYPE xml [<!ENTITY e SYSTEM "{tmp_path}/secret">]>'
        "<xml><records><record><title>&e;</title></record></records></xml>"
    )
    assert imported["records"] == [] and len(imported["problems"]) == 1


@pytest.mark.slow
def test_record_limits_are_enforced(import_file):
    def get_problems(text):
        return " ".join(problem["reason"] for problem in import_file(text)["problems"])

    def make_xml(attributes):
        return "<records><record " + " ".join(f'a{i}="1"' for i in range(attributes)) + "><title>A</title></record>"

    def make_macros(doublings):
        return '@string{a = "12345678"}\n' + "@string{a = a # a}\n" * doublings + "@book{b, title = {B}}"

    assert (get_problems("a" * 4096), get_problems(make_xml(256)), get_problems(make_macros(22))) == ("", "", "")
    assert "4096 bytes" in get_problems("a" * 4097)
    assert get_problems("<records><record><title>" + 'a="1" ' * 300 + "</title></record>") == ""
    assert "256 attributes" in get_problems(make_xml(257))
    assert "64 MiB" in get_problems(make_macros(23))
    assert (
        len(import_file("TY  - JOUR\nTI  - A\n" + "AU  - B\n" * 99_998 + "ER  - ")["records"][0]["authors"]) == 99_998
    )
    assert "100,000 fields" in get_problems("TY  - JOUR\nTI  - A\n" + "AU  - B\n" * 99_999 + "ER  - ")


@pytest.mark.slow
def test_file_limits_are_enforced(import_file):
    assert len(import_file("title\n" + "A\n" * 200_000)["records"]) == 200_000
    assert "more than 200000 records" in import_file("title\n" + "A\n" * 200_001, is_rejected=True)
    assert "more than 200 MB" in import_file(
        gzip.compress(b" " * 1_000_000) * 200 + gzip.compress(b"a"), is_rejected=True
    )


def test_the_command_prints_a_table_and_lists_problems():
    process = run_cli("import", "-", input="title,year\n=A,2020\n,1999\n")
    assert [(row["title"], row["year"]) for row in csv.DictReader(io.StringIO(process.stdout))] == [("'=A", "2020")]
    assert "line 3: the record has no title" in process.stderr
