"""Runs Clew beside its baselines and prints the tables of docs/performance.md.

    python3 bench/run.py [--data DIR] [--case NAME]... [SECTION...]

The sections `limits`, `counting` and `suites` stand for all those whose names begin with them.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import arrays
import constraints
import counting
import cover
import kernels
import limits
import money
import planning
import queens
import reasoning
import reconciling
import service
import streaming
import suites
import tables
from harness import ROOT, Bench


def cluster(bench: Bench) -> None:
    # Only this section needs the Python client and Dask.
    from cluster import section

    section(bench)


SECTIONS = {
    "queens": queens.section,
    "streaming": streaming.section,
    "kernels": kernels.section,
    "service": service.section,
    "knapsack": money.knapsack,
    "subset-sum": money.subset_sum,
    "reconcile": reconciling.section,
    "tables": tables.section,
    "models": constraints.models,
    "minizinc": constraints.minizinc,
    **reasoning.PARTS,
    **planning.PARTS,
    **arrays.PARTS,
    "exact-cover": cover.section,
    **counting.PARTS,
    **suites.PARTS,
    "cluster": cluster,
    **limits.PARTS,
}


def expanded(names: Iterable[str]) -> list[str]:
    groups: dict[str, Iterable[str]] = {
        "limits": limits.PARTS,
        "counting": counting.PARTS,
        "suites": suites.PARTS,
    }
    return [part for name in names for part in groups.get(name, [name])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        default=os.environ.get("CLEW_CI_DATA"),
        help="optional outside data [default: CLEW_CI_DATA]; see docs/performance.md",
    )
    parser.add_argument(
        "--case",
        action="append",
        default=[],
        metavar="NAME",
        help="of the counting, challenge and suite cases, only this",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=Bench.patience,
        metavar="SECONDS",
        help="for each counting or suite case and program [default: %(default)s]",
    )
    parser.add_argument(
        "--or-tools",
        type=Path,
        metavar="PREFIX",
        help="where conda-forge's ortools-cpp is, to run CP-SAT on the challenge instances",
    )
    parser.add_argument(
        "--pict",
        type=Path,
        metavar="PYTHON",
        help="an interpreter that has pypict, to run PICT on the suites' models",
    )
    parser.add_argument(
        "--earlier",
        type=Path,
        metavar="DIR",
        help="the first release's target/release, for the sections kernels and streaming",
    )
    parser.add_argument("--threads", type=int, default=1, help="Clew's, on those instances")
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    names = expanded(arguments.sections or SECTIONS)
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"{unknown[0]} is not a section; choose from {', '.join(SECTIONS)}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    subprocess.run(["cargo", "build", "--release", "--workspace", "-q"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            arguments.data,
            Path(scratch),
            arguments.case,
            arguments.patience,
            arguments.or_tools,
            arguments.threads,
            arguments.pict,
            arguments.earlier,
        )
        for name in names:
            print(f"\n## {name}\n")
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
