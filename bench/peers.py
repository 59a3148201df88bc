"""Runs one peer from PyPI on one thread.

It prints `ready` once the peer is imported and the input read, and then its seconds and its answer.
"""

import csv
import sys
import time
from collections.abc import Callable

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

    model, solver, weights = cp_model.CpModel(), cp_model.CpSolver(), column(file, "weight")
    taken = [model.new_bool_var("") for _ in weights]
    model.add(cp_model.LinearExpr.weighted_sum(taken, weights) <= int(capacity))
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, column(file, "value")))
    solver.parameters.num_workers = 1
    solver.parameters.absolute_gap_limit = 0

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


def main() -> None:
    solve: Solve = globals()[sys.argv[1]](*sys.argv[2:])
    print("ready", flush=True)
    started = time.perf_counter()
    answer = solve()
    print(time.perf_counter() - started, answer)


if __name__ == "__main__":
    main()
