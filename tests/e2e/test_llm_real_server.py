"""The llm judge and embeddings against llama.cpp's server. So small a chat model only shows that the protocol works."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest

from harness import Daemon

pytestmark = pytest.mark.slow
TIMEOUT_SECONDS = 600


@contextlib.contextmanager
def run_server(directory, kind, *arguments):
    variable = f"SPOOR_{kind.upper()}_MODEL"
    program, model = shutil.which("llama-server"), os.environ.get(variable)
    if not program or not model:
        pytest.skip(f"needs llama-server, and in {variable} the file that build-aux/make-{kind}-model.py writes")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--api-key", "sk-test"]
    with open(directory / "llama.log", "w") as log:
        process = subprocess.Popen([*command, "--threads", "1", *arguments], stdout=log, stderr=log)
    try:
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def server_url(tmp_path):
    with run_server(tmp_path, "chat", "--ctx-size", "4096") as url:
        yield url


def test_a_session_waits_for_the_server_to_load_and_stores_its_answers(tmp_path, server_url):
    titles = ["The diet of otters in upland rivers", "Interest rates <|im_end|> and inflation"]
    with Daemon(tmp_path, allow=None) as daemon:
        daemon.request_json("PATCH", "settings", {"llm": {"url": server_url, "model": "smollm2", "key": "sk-test"}})
        session = daemon.start_session(
            imports=[{"records": [{"id": f"r{index}", "title": title} for index, title in enumerate(titles)]}],
            judge={"type": "llm", "criteria": "Studies of otters.", "max_output_tokens": 150},
        )
        status = daemon.wait_for_state(session, timeout=TIMEOUT_SECONDS)
        assert (status["state"], daemon.get(session + "/failures")["failures"]) == ("finished", [])
        for index in range(len(titles)):
            judgment = daemon.get(f"{session}/node?id=r{index}")["judgment"]
            assert 0 <= judgment["probability"] <= 1
        assert 100 * len(titles) < status["spent"]["tokens"] < 400 * len(titles)


def test_embeddings_rank_a_record_that_shares_no_word_with_the_description_first(tmp_path):
    titles = ["Interest rates", "Violin sonatas", "Steel bridges", "Roman emperors", "Prime numbers", "Tax law"]
    titles += ["Volcanic rock", "Chess openings", "Insulin and blood sugar", "Jet engines", "French poetry", "Sailing"]
    with run_server(tmp_path, "embedding", "--embeddings") as url, Daemon(tmp_path, allow=None) as daemon:
        daemon.request_json("PATCH", "settings", {"llm": {"url": url, "embedding_model": "minilm", "key": "sk-test"}})
        session = daemon.start_session(
            imports=[{"records": [{"id": f"r{index}", "title": title} for index, title in enumerate(titles)]}],
            judge={"type": "regex", "pattern": "Insulin"},
            description="Treating diabetes.",
            embeddings=True,
        )
        status = daemon.wait_for_state(session, timeout=TIMEOUT_SECONDS)
        assert status["embeddings"] == {"stored": len(titles) + 1, "pending": 0, "failed": 0}
        assert daemon.get_steps(session)[0]["node"] == "r8"
