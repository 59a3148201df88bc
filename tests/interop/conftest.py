"""Tests that need outside tools. A missing tool is a failure; `.ci/run tools` installs them."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=ROOT, **options):
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, **options)
    assert result.returncode == 0, result.stderr[-5000:]
    return result.stdout


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.05)


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("CLEW_", "DASK_"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def binaries():
    output = run("cargo", "build", "--workspace", "--bins", "--message-format=json")
    paths = (json.loads(line).get("executable") for line in output.splitlines())
    return Path(next(path for path in paths if path)).parent


@pytest.fixture(scope="module")
def minizinc(binaries, tmp_path_factory):
    folder = tmp_path_factory.mktemp("solvers")
    run(binaries / "clew", "flatzinc", "--install", folder, timeout=200)
    return partial(run, "minizinc", "--solver", folder / "clew.msc", timeout=200)


def addresses_in(log):
    events = map(json.loads, log.split("\n")[:-1])
    return {event["message"]: event.get("address") for event in events}


def make_certificate(folder):
    """For 127.0.0.1. `clew.pem` has it together with `key.pem`."""
    certificate = folder / "certificate.pem"
    key = folder / "key.pem"
    run(
        *"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=clew".split(),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
        *("-out", certificate, "-keyout", key),
    )
    (folder / "clew.pem").write_text(certificate.read_text() + key.read_text())
    return certificate


def count_with_curl(url, *flags):
    """The number of ways to place 8 queens, as the JSON port tells it."""
    request = json.dumps({"problem": {"queens": {"n": 8}}, "goal": "GOAL_COUNT"})
    lines = run("curl", "-sS", "--noproxy", "*", *flags, "--json", request, f"{url}/v1/solve")
    return json.loads(lines.splitlines()[-1])["progress"]["count"]


@pytest.fixture
def start_server(binaries, tmp_path):
    """Starts servers on loopback. Each is a process with an `address`, and its calls' `endings`."""
    processes = []

    def start(*flags, address="127.0.0.1:0"):
        command = [binaries / "clew-server", "--listen", address, "--log-format", "json", *flags]
        log = tmp_path / f"server{len(processes)}.log"
        with open(log, "w") as file:
            process = subprocess.Popen(command, stderr=file)
        processes.append(process)
        while not (ports := addresses_in(log.read_text())).get("listening"):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.address = ports["listening"]
        process.http_address = ports.get("serving HTTP")
        process.endings = lambda: re.findall(r'"ending":"(\w+)"', log.read_text())
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def server(start_server):
    return start_server().address


@contextmanager
def refusing_address():
    """An address on loopback that is ours, and that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture
def unserved():
    with refusing_address() as address:
        yield address
