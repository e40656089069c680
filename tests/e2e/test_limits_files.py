"""The sizes of a file, a table's row and a reference in docs/limits.md."""

import gzip

import pytest

from resource_limits import MIB


def import_text(daemon, text):
    """The titles or ids that were read, and the problems' lines and reasons."""
    response = daemon.post("imports", text.encode())
    return (
        [record["title"] or record["id"] for record in response["records"]],
        [(problem["line"], problem["reason"]) for problem in response["problems"]],
    )


def make_row(start, cells):
    return start + "".join(f",c{number}" for number in range(start.count(",") + 1, cells)) + "\n"


@pytest.mark.parametrize("part, header, first", [("nodes", "id,text", "a,A"), ("edges", "source,target", "a,b")])
def test_graph_row_has_cell_limit(limited_daemon, part, header, first):
    def make_graph(header_cells, cells):
        return {
            "nodes": "id\na\nb\n",
            "edges": "source,target\n",
            part: make_row(header, header_cells) + make_row(first, cells),
        }

    def get_error(*cells):
        reply = limited_daemon.request("POST", "graphs", make_graph(*cells))
        assert reply.status == 413, reply.text
        return reply.json["detail"]

    assert limited_daemon.post("graphs", make_graph(4096, 4096))[part] == 1
    assert "line 2: the row has 4097 cells; the limit is 4096" in get_error(4096, 4097)
    assert "4097 cells; the limit is 4096" in get_error(4097, 4097)
    assert "4097 cells; the limit is 4096" in get_error(4097, 2)


def test_reference_row_has_cell_limit(limited_daemon):
    text = make_row("title,year", 4096) + make_row("A,2020", 4096) + make_row("X,2020", 4097) + "B,2020\n"
    assert import_text(limited_daemon, text) == (["A", "B"], [(3, "the row has 4097 cells; the limit is 4096")])
    too_wide = make_row("title,year", 4097) + "A,2020\n"
    assert "4097 cells; the limit is 4096" in limited_daemon.assert_rejected("POST", "imports", too_wide.encode(), 413)


@pytest.mark.slow
def test_reference_row_has_byte_limit(limited_daemon):
    def make_record(title, size):
        return f"{title},".ljust(size - 1, "x") + "\n"

    text = "title,other\n" + make_record("A", 16 * MIB) + make_record("X", 16 * MIB + 1) + "B,x\n"
    assert import_text(limited_daemon, text) == (["A", "B"], [(3, "the row is longer than 16 MiB")])


def test_xml_record_has_byte_limit(limited_daemon):
    def make_record(title, size):
        end = "</abstract></record>"
        return f"<record><title>{title}</title><abstract>".ljust(size - len(end), "x") + end + "\n"

    text = "<records>" + make_record("A", 16 * MIB) + make_record("X", 16 * MIB + 1) + make_record("B", 100)
    titles, [(line, reason)] = import_text(limited_daemon, text)
    assert (titles, line) == (["A", "B"], 2) and "16 MiB" in reason


@pytest.mark.slow
def test_id_line_has_byte_limit(limited_daemon):
    ids = [f"W{number:014}" for number in range(MIB // 16)]
    full = " ".join(ids) + "0"
    actual, [(line, reason)] = import_text(limited_daemon, f"{full}\n{full}0\nW7\n")
    assert len(full) == MIB and actual == [*full.split(), "W7"]
    assert line == 2 and "1 MiB" in reason


@pytest.mark.slow
def test_inflated_graph_has_byte_limit(limited_daemon):
    """Blank lines pad the file, so that the graph itself stays small."""
    start, blank = b"source,target\na,b\n", b" " * 999_999 + b"\n"
    full = gzip.compress(start + blank[len(start) :]) + gzip.compress(blank) * 699
    assert limited_daemon.post("graphs", full)["edges"] == 1
    assert "more than 700 MB" in limited_daemon.assert_rejected("POST", "graphs", full + gzip.compress(b"\n"), 413)
