"""Tests that need outside tools. A missing tool is a failure; `.ci/run tools` installs them."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def binaries():
    command = ["cargo", "build", "--workspace", "--bins", "--message-format=json"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    paths = (json.loads(line).get("executable") for line in output.splitlines())
    return Path(next(path for path in paths if path)).parent


@pytest.fixture
def start_server(binaries, tmp_path):
    """Starts servers on loopback. Each is a process with an `address`."""
    processes = []

    def start(*flags, address="127.0.0.1:0"):
        command = [binaries / "clew-server", "--listen", address, "--log-format", "json", *flags]
        log = tmp_path / f"server{len(processes)}.log"
        with open(log, "w") as file:
            process = subprocess.Popen(command, stderr=file)
        processes.append(process)
        while "\n" not in log.read_text():
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.address = json.loads(log.read_text().splitlines()[0])["address"]
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def server(start_server):
    return start_server().address
