"""The mediawiki source against a real MediaWiki."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape

import pytest

from harness import Program
from source_support import shared_daemon  # noqa: F401

pytestmark = pytest.mark.slow

MEDIAWIKI = Path("/usr/share/mediawiki")
RIVERS = [f"River {number}" for number in range(1, 26)]
ABSENT = [f"Absent {number}" for number in range(500)]
PAGES = {
    "Otter": "The '''otter''' eats [[fish]], and lives in a [[Holt (den)|holt]] in [[C++ & Café?]]. [[No such page]] "
    "[[Lutra]] [[Talk:Otter]] [[Category:Mammals]]\n== Play ==\nIt slides on mud.",
    "Lutra": "#REDIRECT [[Otter]]",
    "Fish": "#REDIRECT [[Fishes]]",
    "Fishes": "Fishes swim. [[List of rivers]]",
    "Holt (den)": "The den of an [[Lutra|otter]].",
    "C++ & Café?": "== Only a section ==\nAn odd otter title.",
    "Talk:Otter": "Chatter on [[Otter]].",
    # More links than one response holds. The rivers sort last, and exceed the introductions of one response.
    "List of rivers": "Rivers. " + " ".join(f"[[{title}]]" for title in ABSENT + RIVERS),
    # More categories than one response holds, so that a batch's records come in parts.
    **{title: f"{title} flows. " + "".join(f"[[Category:Basin {n}]]" for n in range(30)) for title in RIVERS},
}


def make_xml_dump():
    pages = "".join(
        f"<page><title>{escape(title)}</title><revision><timestamp>2020-01-01T00:00:00Z</timestamp>"
        f"<contributor><ip>127.0.0.1</ip></contributor><text>{escape(text)}</text></revision></page>"
        for title, text in PAGES.items()
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">{pages}</mediawiki>'


@pytest.fixture(scope="module")
def wiki_url(tmp_path_factory):
    if not (MEDIAWIKI.is_dir() and shutil.which("php")):
        pytest.skip("needs the packages mediawiki, php-cli and php-sqlite3")
    directory = tmp_path_factory.mktemp("wiki")
    environment = {"MW_CONFIG_FILE": str(directory / "LocalSettings.php")}

    def run_maintenance_script(script, *arguments):
        subprocess.run(
            ["php", MEDIAWIKI / "maintenance" / script, *arguments],
            check=True,
            capture_output=True,
            env={**os.environ, **environment},
        )

    # The wiki must know its address beforehand. Holding the port until it is needed keeps others off it.
    with socket.create_server(("127.0.0.1", 0)) as reserved_socket:
        address = f"127.0.0.1:{reserved_socket.getsockname()[1]}"
        run_maintenance_script(
            "install.php",
            "--dbtype",
            "sqlite",
            "--dbpath",
            directory,
            "--confpath",
            directory,
            "--server",
            "http://" + address,
            "--scriptpath",
            "",
            "--extensions",
            "TextExtracts",
            "--pass",
            "throwaway-test-pw",
            "Wiki",
            "Admin",
        )
        with open(directory / "LocalSettings.php", "a") as settings:
            settings.write("$wgJobRunRate = 0;\n$wgPingback = false;\n$wgUseInstantCommons = false;\n")
        (directory / "pages.xml").write_text(make_xml_dump())
        run_maintenance_script("importDump.php", directory / "pages.xml")
    server = Program(
        ["php", "-d", "opcache.enable_cli=1", "-S", address, "-t", MEDIAWIKI], directory / "php.log", environment
    )
    yield server.url + "/api.php"
    server.kill()


def crawl_wiki(daemon, wiki_url, seeds, **options):
    session = daemon.start_session(
        source={"type": "mediawiki", "url": wiki_url, **options},
        seeds=seeds,
        strategy="bfs",
        judge={"type": "regex", "pattern": "otter"},
    )
    status = daemon.wait_for_state(session)
    assert status["stop_reason"] == "exhausted", status
    return session, status, {step["node"]: step["label"] for step in daemon.get_steps(session)}


def test_crawl_follows_redirects_and_continuation(daemon, wiki_url):
    seeds = ["lutra", "Otter", "https://wiki.example/wiki/Holt_%28den%29#Top", "Nothing_here"]
    session, status, labels = crawl_wiki(daemon, wiki_url, seeds)
    assert labels == {
        "Otter": "target",
        "Holt (den)": "target",
        "C++ & Café?": "target",
        "Fishes": "other",
        "List of rivers": "other",
        **{river: "other" for river in RIVERS},
    }
    assert (status["fetched"], status["failed"], status["cut_short"]) == (len(labels), 1, 0)
    assert status["missing_seeds"] == [{"id": "Nothing here", "reason": "it does not exist"}]
    otter = daemon.get(f"{session}/node?id=Lutra")
    assert (otter["id"], otter["attrs"]["category"]) == ("Otter", ["Mammals"])
    assert otter["text"].startswith("Otter\nThe otter eats fish") and "mud" not in otter["text"]
    assert "== Only a section ==" in daemon.get(f"{session}/node?id={quote('C++ & Café?')}")["text"]


def test_max_pages_truncates_list(daemon, wiki_url):
    _, status, labels = crawl_wiki(daemon, wiki_url, ["List of rivers"], max_pages=1)
    assert (list(labels), status["cut_short"], status["spent"]["requests"]) == (["List of rivers"], 1, 2)


def test_backlinks_include_redirects(daemon, wiki_url):
    _, _, labels = crawl_wiki(daemon, wiki_url, ["Fishes"], direction="in")
    assert set(labels) == {"Fishes", "Otter", "Holt (den)"}


def test_paged_records_are_merged(daemon, wiki_url):
    response = daemon.post("sources/resolve", {"source": {"type": "mediawiki", "url": wiki_url}, "seeds": RIVERS})
    assert [(seed["text"], len(seed["attrs"]["category"])) for seed in response["seeds"]] == [
        (f"{river}\n{river} flows.", 30) for river in RIVERS
    ]
    assert response["spent"]["requests"] == 3


def test_full_text_and_search(daemon, wiki_url):
    report = json.loads(
        daemon.run_cli("source", "test", "mediawiki", "otter", f"url={wiki_url}", "full_text=true", "--json").stdout
    )
    assert report["node"]["text"].count("eats fish") == 1 and "It slides on mud." in report["node"]["text"]
    response = daemon.post("sources/search", {"source": {"type": "mediawiki", "url": wiki_url}, "query": "Fishes"})
    assert response["nodes"][0]["id"] == "Fishes"
