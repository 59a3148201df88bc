"""How fast solutions reach their reader, in one process and from a server."""

import json
import re
import sys
import time
from collections.abc import Iterable
from typing import Any

from harness import (
    BASELINES,
    CASES,
    CLEW,
    Bench,
    Command,
    compare,
    header,
    peak_megabytes,
    peer,
    race,
    server,
    server_megabytes,
    timed,
)

ITERTOOLS = "import itertools\nfor it in itertools.permutations('012345678'): print(' '.join(it))"
CONFIGURATOR = CASES / "configurators/config60.json"
PERMUTATIONS = ["permutations", *range(9)]
QUEENS = ["queens", 14, "--format", "json"]
LEDGER = ["subset-sum", CASES / "ledgers/n1000_k5.csv", "--target", 900898, "--max-size", 5]
MATCHES = [*LEDGER, "--limit", 10**6, "--format", "json"]


def instructions(bench: Bench, solutions: int) -> int:
    counter = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={bench.scratch}/counts"]
    listing = [CLEW, "solve", CONFIGURATOR, "--format", "csv", "--limit", solutions]
    [collected] = re.findall(r"Collected : (\d+)", timed(*counter, *listing, keep_output=False).err)
    return int(collected)


def seconds_to_read(rows: Iterable[dict[str, object]], values: int) -> float:
    started = time.perf_counter()
    assert sum(len(list(row.values())) for row in rows) == values
    return time.perf_counter() - started


def python_client(address: str) -> None:
    import clew

    how_many = 50_000
    theirs = peer("solution_callback", CONFIGURATOR, how_many, limit=300)
    assert theirs
    with clew.Client(address) as client:
        problem = json.loads(CONFIGURATOR.read_text())
        models = (it.model for it in client.solve(problem, limit=how_many))
        ways: dict[str, Iterable[Any]] = {
            "as messages": ({**it.integers, **it.labels, **it.booleans} for it in models),
            "with `rows()`": client.solve(problem, limit=how_many).rows(),
        }
        for way, rows in ways.items():
            work = f"{how_many:,} solutions of `config60` in Python, {way}"
            compare(work, seconds_to_read(rows, theirs[1]), "CP-SAT's callback", theirs[0])


def section(bench: Bench) -> None:
    python = ["env", "-u", "PYTHONUNBUFFERED", sys.executable, "-c", ITERTOOLS]
    assert timed(CLEW, *PERMUTATIONS).out == timed(*python).out
    races: list[tuple[str, Command, str, Command]] = [
        ("`permutations 0 1 2 3 4 5 6 7 8`", PERMUTATIONS, "`itertools`", python),
        (
            "`queens 14 --format json`",
            QUEENS,
            "C's count",
            [bench.compile(BASELINES / "queens.c"), 14],
        ),
    ]
    if bench.earlier:
        work = "A million matches of `n1000_k5` as JSON"
        races.append((work, MATCHES, "the first release", [bench.earlier / "clew", *MATCHES]))
    header("Work", "Clew", "Beside", "Result")
    with server() as (address, process):
        for work, arguments, name, command in races:
            local = [CLEW, *arguments]
            theirs, *ours = race(command, local, [*local, "--server", address], keep_output=False)
            for where, run in zip(["", ", from a server"], ours):
                compare(work + where, run.seconds, name, theirs.seconds)
        python_client(address)
        print()
        for limit in (10**5, 10**7):
            listing = [CLEW, "solve", CONFIGURATOR, "--format", "csv", "--limit", limit]
            client = peak_megabytes(*listing, "--server", address)
            memory = f"client at most {client:.0f} MB, server {server_megabytes(process):.0f} MB"
            print(f"- Peak memory for {limit:,} solutions of `config60`: {memory}.")
    each = (instructions(bench, 120_000) - instructions(bench, 20_000)) // 100_000
    print(f"- `config60` as CSV takes {each:,} instructions a solution, on all threads together.")
