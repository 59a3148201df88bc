"""Knapsack and subset sum."""

import math
from pathlib import Path

from harness import (
    CASES,
    CLEW,
    Bench,
    cases,
    duration,
    header,
    in_process,
    peak_megabytes,
    peer,
    race,
    row,
    timed,
)

LIMIT = 5


def peer_cell(result: tuple[float, int] | None, expected: str) -> str:
    if result is None:
        return f"over {LIMIT} s"
    return duration(result[0]) + ("" if result[1] == int(expected) else f" (gives {result[1]})")


def dp_seconds(program: Path, file: Path, capacity: str) -> float:
    """The value-only DP's own time, which is infinite if it gave up."""
    answer = timed(program, file, capacity, "dp").out.split()
    return float(answer[1]) if len(answer) > 1 else math.inf


def knapsack(bench: Bench) -> None:
    index = bench.outside("cases/knapsack/index.csv")
    if not index:
        print("Left out: its instances are outside data. See docs/performance.md.")
        return
    source = bench.outside("probes/knapsack.cpp")
    dp = bench.compile(source) if source else None
    ours = theirs = 0.0
    header("Instance", "Clew", "Value-only DP", "OR-Tools branch and bound", "CP-SAT")
    for case in cases(index):
        file, capacity, plain = index.parent / case["file"], case["capacity"], "not run"
        if case["class"].startswith("jooken"):
            command = [CLEW, "knapsack", file, "--capacity", capacity, "--threads", 1]
            command += ["--time-limit", f"{LIMIT}s"]
            run = timed(*command)
            is_proven = "proven optimal" in run.err
            assert not is_proven or f"best {case['optimum']}," in run.err
            clew = duration(run.seconds) if is_proven else f"over {LIMIT} s"
            clew += f", {peak_megabytes(*command):.0f} MB"
            if is_proven:
                tie = timed(*command[:-2], "--all-best", "--limit", 1, "--time-limit", "20s")
                clew += f"; first of `--all-best` at {duration(tie.seconds)}"
            if dp:
                seconds = dp_seconds(dp, file, capacity)
                plain = duration(seconds) if seconds < math.inf else f"over {LIMIT} s"
        else:
            seconds, optimum = in_process("knapsack", file, capacity)
            assert optimum == int(case["optimum"])
            ours += seconds
            clew = duration(seconds)
            if dp:
                least = min(dp_seconds(dp, file, capacity) for _ in range(5))
                theirs += least
                plain = duration(least)
        peers = [peer(name, file, capacity, limit=LIMIT) for name in ("branch_and_bound", "cp_sat")]
        row(file.stem, clew, plain, *(peer_cell(it, case["optimum"]) for it in peers))
    beside = f", {ours / theirs:.2f}× the DP's time" if theirs else ""
    print(f"\nThe classic instances take {duration(ours)} in all{beside}.")


def subset_sum(_: Bench) -> None:
    header("Ledger", "Tolerance", "Most picks", "Matches", "First", "Count", "List all", "flsss")
    for case in cases(CASES / "ledgers/expected.tsv"):
        file, size = CASES / "ledgers" / case["file"], case["max_size"]
        command: list[object] = [CLEW, "subset-sum", file, "--target", case["target"]]
        command += ["--tolerance", case["tolerance"], "--threads", 1, "--format", "json"]
        command += [] if size == "-" else ["--max-size", size]
        first, count = race([*command, "--limit", 1], [*command, "--count"])
        assert count.out == case["solutions"]
        listing = timed(*command, "--time-limit", "60s", keep_output=False)
        if listing.seconds < 1:
            [listing] = race(command, keep_output=False)
        is_listed = f" {case['solutions']} match" in listing.err
        flsss = "not run"
        if not file.name.startswith("invoices"):
            limit = max(LIMIT, round(listing.seconds * 2))
            result = peer("flsss", file, case["target"], size, limit=limit)
            flsss = peer_cell(result, case["solutions"]) if result else f"over {limit} s"
        times = [duration(first.seconds), duration(count.seconds)]
        times.append(duration(listing.seconds) if is_listed else "over 60 s")
        row(file.stem, case["tolerance"], size, f"{int(case['solutions']):,}", *times, flsss)
