"""Runs the manual's snippets, with its addresses replaced by those of the test's own servers.

A `console` block has commands and their output. A `python` or `ruby` block is followed by a `text`
block of its output. In an output, `...` stands for anything. A `toml` block quotes an example.
"""

import csv
import doctest
import json
import logging
import os
import re
import subprocess
import sys

import distributed
import pytest
import yaml
from conftest import ROOT
from problems import QUEENS

PAGES = [
    "README.md",
    "clients/python/README.md",
    "docs/clients.md",
    "docs/dask.md",
    "docs/data.md",
    "docs/product-lines.md",
    "docs/reconciling.md",
    "docs/sources.md",
    "docs/suites.md",
    "docs/watching.md",
]
# An `sh` block sets things up, in one of these ways.
SET_UP = {
    "cargo install": "test_install.py",
    "pip install": "test_install.py",
    "docker compose": "test_compose.py",
    "cargo test": ".ci/run",
    "cargo run": "the fixture `binaries`",
    "clew-server": "the fixture `server`",
    "clew web": "test_page.py",
    "dask ": "not run, as it is for several machines",
}
INTERPRETERS = {"python": [sys.executable, "-c"], "ruby": ["ruby", "-I", "gen", "-e"]}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def sessions(block):
    """A console block's commands and their outputs. A command goes on after a `\\` or `|`."""
    joined = re.sub(r"\\\n|(?<= \|)\n(?=    )", "", block)
    return [session.partition("\n")[::2] for session in re.split(r"^\$ ", joined, flags=re.M)[1:]]


@pytest.fixture
def shell(binaries, tmp_path):
    """Runs a command as if in the checkout, and gives all that it prints."""
    for folder in ("examples", "proto"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = os.environ | {"PATH": f"{binaries}:{os.environ['PATH']}"}

    def shell(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        result = subprocess.run(command, cwd=tmp_path, env=environment, timeout=120, **pipes)
        assert result.returncode == 0, result.stdout
        return result.stdout

    return shell


@pytest.fixture
def addresses(page, start_server):
    process = start_server("--http-listen", "127.0.0.1:0")
    server = process.address
    if "dask" not in page:
        yield {"localhost:50051": server, "localhost:8080": process.http_address}
        return
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
        env={"CLEW_SERVER": server},
    ) as cluster:
        yield {"localhost:50051": server, "tcp://head:8786": cluster.scheduler_address}


def assert_prints(expected, printed):
    assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", PAGES)
def test_each_snippet_prints_what_its_page_says(page, addresses, shell, tmp_path):
    remaining = blocks(page)
    assert remaining
    while remaining:
        language, code = remaining.pop(0)
        for written, ours in addresses.items():
            code = code.replace(written, ours)
        if language == "sh":
            assert all(line.startswith(tuple(SET_UP)) for line in code.splitlines())
        elif language == "toml":
            quoted = "".join(path.read_text() for path in (ROOT / "examples").glob("*.toml"))
            lines = [line.strip() for line in code.splitlines() if not line.startswith("data")]
            assert [line for line in lines if line not in quoted] == []
        elif language == "yaml":
            (tmp_path / code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "console":
            for command, expected in sessions(code):
                assert_prints(expected, shell("bash", "-o", "pipefail", "-c", command))
        else:
            kind, expected = remaining.pop(0)
            assert kind == "text"
            assert_prints(expected, shell(*INTERPRETERS[language], code))


def test_the_resume_loop_outlives_its_server(shell, start_server, tmp_path):
    snippets = dict(blocks("docs/clients.md"))
    (tmp_path / "buf.gen.yaml").write_text(snippets["yaml"])
    shell("buf", "generate", "proto")
    first = start_server()
    code = snippets["ruby"].replace("localhost:50051", first.address).replace("n: 6", "n: 14")
    command = [*INTERPRETERS["ruby"], code]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as ruby:
        lines = [ruby.stdout.readline()]
        first.kill()
        first.wait()
        second = start_server(address=first.address)
        lines += ruby.stdout
    assert len(lines) == len(set(lines)) == QUEENS[14]
    assert second.endings() == ["OUTCOME_COMPLETE"]


def test_the_workflow_makes_a_job_of_each_row_of_the_suite(shell, tmp_path):
    # The page ends with the recipe: the commands that write the matrix, and the workflow.
    (_, commands), (_, workflow) = blocks("docs/suites.md")[-2:]
    for command, _ in sessions(commands):
        shell("bash", "-o", "pipefail", "-c", command)
    (tmp_path / "test.yml").write_text(workflow)
    shell("actionlint", "test.yml")

    jobs = yaml.safe_load(workflow)["jobs"]
    shell("env", "GITHUB_OUTPUT=output", "bash", "-c", jobs["plan"]["steps"][-1]["run"])
    name, _, rows = (tmp_path / "output").read_text().partition("=")
    assert name in jobs["plan"]["outputs"]
    printed = shell("sh", "-c", "clew suite examples/browsers.pict --format csv 2>/dev/null")
    assert json.loads(rows) == list(csv.DictReader(printed.splitlines()))
