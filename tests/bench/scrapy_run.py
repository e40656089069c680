"""Runs peers with the Python that $PEER_PYTHON names, or else with this one."""

import os
import subprocess
import sys

from harness import DATA_DIRECTORY

PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)


def measure_command(command, **options):
    """Returns the command's output, CPU seconds and peak MiB."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **options)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command[:3])
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run_scrapy(url):
    """Returns its pages, CPU seconds and peak MiB."""
    spider = DATA_DIRECTORY / "bench/scrapy_peer.py"
    command = [
        PEER_PYTHON,
        "-B",
        "-m",
        "scrapy",
        "runspider",
        spider,
        "-a",
        f"url={url}",
        "-s",
        "CLOSESPIDER_TIMEOUT=0",
    ]
    output, cpu_seconds, peak_mib = measure_command(command)
    return int(output.split()[-1]), cpu_seconds, peak_mib
