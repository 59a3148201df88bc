"""Runs one peer from PyPI on one thread.

It prints `ready` once the peer is imported and the input read, and then its seconds and its answer.
"""

import csv
import json
import os
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cnf

Solve = Callable[[], int]


def column(file: str, name: str) -> list[int]:
    with open(file) as lines:
        return [int(row[name]) for row in csv.DictReader(lines)]


def branch_and_bound(file: str, capacity: str) -> Solve:
    from ortools.algorithms.python import knapsack_solver as knapsack

    kind = knapsack.SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER
    solver = knapsack.KnapsackSolver(kind, "peer")
    solver.init(column(file, "value"), [column(file, "weight")], [int(capacity)])
    return lambda: int(solver.solve())


def cp_sat(file: str, capacity: str) -> Solve:
    from ortools.sat.python import cp_model

    model, weights = cp_model.CpModel(), column(file, "weight")
    taken = [model.new_bool_var("") for _ in weights]
    model.add(cp_model.LinearExpr.weighted_sum(taken, weights) <= int(capacity))
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, column(file, "value")))
    return optimum(model)


def optimum(model: object, seconds: float = 1e9) -> Solve:
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.absolute_gap_limit = 0
    solver.parameters.max_time_in_seconds = seconds

    def solve() -> int:
        solver.solve(model)
        return round(float(solver.objective_value))

    return solve


def flsss(file: str, target: str, max_size: str) -> Solve:
    import numpy
    from flsss import gen

    amounts, total = numpy.array(column(file, "amount")), int(target)
    sizes = [0] if max_size == "-" else range(1, int(max_size) + 1)
    return lambda: sum(
        len(gen(amounts, total, total, len=size, n_solutions=10**8, n_threads=1)) for size in sizes
    )


def matrix() -> Solve:
    import constraint

    with open(Path(__file__).parent.parent / "examples/build-matrix.toml", "rb") as file:
        variables = tomllib.load(file)["model"]["variables"]
    problem = constraint.Problem()
    for variable in variables:
        problem.addVariable(variable["name"], variable["labels"])
    problem.addVariables([f"flag{it}" for it in range(10)], [False, True])
    add = problem.addConstraint
    add(lambda cc, os: cc != "msvc" or os == "windows-2022", ["cc", "os"])
    add(lambda tls, os: tls != "schannel" or os == "windows-2022", ["tls", "os"])
    add(lambda os, cc: os != "macos-14" or cc == "clang", ["os", "cc"])
    add(lambda os, arch: os != "macos-14" or arch == "arm64", ["os", "arch"])
    add(lambda gpu, os: gpu != "metal" or os == "macos-14", ["gpu", "os"])
    add(lambda gpu, arch: gpu != "cuda" or arch == "x86_64", ["gpu", "arch"])
    add(lambda db, dbver: (dbver == "n/a") == (db in ("none", "sqlite")), ["db", "dbver"])
    add(lambda arch, py: arch != "i686" or py in ("3.9", "3.10"), ["arch", "py"])
    return lambda: len(problem.getSolutions())


def queens(size: str) -> Solve:
    from ortools.sat.python import cp_model

    class Counter(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        count = 0

        def on_solution_callback(self) -> None:
            self.count += 1

    model, solver, counter = cp_model.CpModel(), cp_model.CpSolver(), Counter()
    columns = [model.new_int_var(0, int(size) - 1, "") for _ in range(int(size))]
    for slope in (0, 1, -1):
        model.add_all_different(column + slope * row for row, column in enumerate(columns))
    solver.parameters.num_workers = 1
    solver.parameters.enumerate_all_solutions = True

    def solve() -> int:
        solver.solve(model, counter)
        return counter.count

    return solve


def job_shop(size: str) -> Solve:
    import constraints
    from ortools.sat.python import cp_model

    model, jobs = cp_model.CpModel(), constraints.job_shop(int(size))
    horizon = sum(time for job in jobs for _, time in job)
    end, machines = model.new_int_var(0, horizon, ""), defaultdict(list)
    for job in jobs:
        starts = [model.new_int_var(0, horizon, "") for _ in job]
        for start, following, (machine, length) in zip(starts, [*starts[1:], end], job):
            model.add(start + length <= following)
            machines[machine].append(model.new_fixed_size_interval_var(start, length, ""))
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    model.minimize(end)
    return optimum(model, seconds=30)


def planning(file: str, linearization_level: str) -> Solve:
    """It answers -1 if there is no solution."""
    from cp_sat_model import Translation
    from ortools.sat.python import cp_model

    model = Translation(Path(file)).model
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.absolute_gap_limit = 0
    solver.parameters.linearization_level = int(linearization_level)
    return lambda: round(solver.objective_value) if solver.solve(model) == cp_model.OPTIMAL else -1


def solution_callback(file: str, how_many: str) -> Solve:
    """Reads every value of a model's first solutions."""
    from cp_sat_model import Translation
    from ortools.sat.python import cp_model

    translation = Translation(Path(file))
    names = [it["name"] for it in json.loads(Path(file).read_text())["model"]["variables"]]
    variables = [translation.readable(name) for name in names]
    wanted = int(how_many)

    class Reader(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        count = values = 0

        def on_solution_callback(self) -> None:
            self.values += len([self.value(variable) for variable in variables])
            self.count += 1
            if self.count == wanted:
                self.stop_search()

    solver, reader = cp_model.CpSolver(), Reader()
    solver.parameters.num_workers = 1
    solver.parameters.enumerate_all_solutions = True

    def solve() -> int:
        solver.solve(translation.model, reader)
        return reader.values

    return solve


def xcover(file: str) -> Solve:
    from xcover import covers

    lines = Path(file).read_text().splitlines()
    header, *rows = (line for line in lines if line.strip() and not line.startswith("|"))
    primary, secondary = (names.split() for names in header.partition("|")[::2])
    options, colored = [row.split() for row in rows], any(":" in row for row in rows)

    def search() -> Iterator[object]:
        yield from covers(options, primary=primary, secondary=secondary, colored=colored)

    next(search())  # This compiles it.
    return lambda: sum(1 for _ in search())


def d4(file: str) -> Solve:
    import py_d4

    formula = cnf.read(Path(file))
    solver = py_d4.Solver(formula.clauses, formula.variables)
    return lambda: int(solver.count().getResult())


def d4_with_ddnnife(file: str, query: Callable[[Any, int], int]) -> Solve:
    """d4 compiles the formula, and `query` gets it in ddnnife, with the number of variables."""
    import ddnnife
    import py_d4

    formula = cnf.read(Path(file))
    solver = py_d4.Solver(formula.clauses, formula.variables)

    def solve() -> int:
        with tempfile.NamedTemporaryFile("w", suffix=".nnf") as compiled:
            print(solver.compile().getNNFString(), end="", file=compiled, flush=True)
            graph = ddnnife.Ddnnf.from_file(compiled.name, formula.variables)
        return query(graph.as_mut(), formula.variables)

    return solve


def frequencies(file: str) -> Solve:
    def query(graph: Any, variables: int) -> int:
        return cnf.digest(graph.count_multiple([], list(range(1, variables + 1))))

    return d4_with_ddnnife(file, query)


def samples(file: str, how_many: str) -> Solve:
    return d4_with_ddnnife(file, lambda graph, _: len(graph.random([], int(how_many), 1)))


def ganak(file: str) -> Solve:
    import pyganak

    formula, counter = cnf.read(Path(file)), pyganak.Counter()
    counter.new_vars(formula.variables)
    counter.add_clauses(formula.clauses)
    if formula.shown:
        counter.set_sampling_set(formula.shown)
    return lambda: int(counter.count())


def graphillion(file: str) -> Solve:
    """Dominoes are a graph's edges. With a monomino for every cell, any matching is a tiling."""
    from graphillion import GraphSet, Universe

    lines = Path(file).read_text().splitlines()
    _, *tiles = (tuple(line.split()) for line in lines if not line.startswith("|"))
    dominoes = [tile for tile in tiles if len(tile) == 2]
    # The file's order, row by row, is many times quicker than the default.
    Universe.set_universe(dominoes, traversal="as-is")
    find = GraphSet.perfect_matchings if len(dominoes) == len(tiles) else GraphSet.matchings
    return lambda: int(find().len())


def main() -> None:
    os.environ |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
    # Some peers write a log to standard output.
    results = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    solve: Solve = globals()[sys.argv[1]](*sys.argv[2:])
    print("ready", file=results, flush=True)
    started = time.perf_counter()
    answer = solve()
    print(time.perf_counter() - started, answer, file=results, flush=True)


if __name__ == "__main__":
    main()
