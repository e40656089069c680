"""Runs the scenarios of web/test/scenarios/ in headless Chromium."""

import json
import os
import shutil
import subprocess

from harness import SOURCE_DIRECTORY, TIMEOUT_SECONDS


def run_scenario(name, daemon, **parameters):
    """Returns the scenario's result. With SPOOR_SCREENSHOTS=DIRECTORY, it saves screenshots of every page there."""
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium_path, "chromium is not on PATH"
    screenshot_directory = os.environ.get("SPOOR_SCREENSHOTS")
    config = {
        "chromiumPath": chromium_path,
        "url": daemon.url,
        "token": daemon.token,
        "screenshotDirectory": screenshot_directory and os.path.abspath(screenshot_directory),
    }
    scenario = json.dumps({"name": name, "config": config, "parameters": parameters}, default=str)
    result = subprocess.run(
        ["node", SOURCE_DIRECTORY / "web/test/main.ts"],
        capture_output=True,
        text=True,
        env={**os.environ, "SPOOR_SCENARIO": scenario},
        timeout=10 * TIMEOUT_SECONDS,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-8000:]
    return json.loads(result.stdout)
