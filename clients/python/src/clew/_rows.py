"""A model's solution as a flat dictionary, which a packed solution turns into most quickly."""

from collections.abc import Callable
from operator import call

from clew.v1.solver_pb2 import Legend, PackedSolution, Solution

Row = dict[str, int | str | bool]
Found = Solution | Row
"""A solution in the form in which it was received."""


class _ScoredRow(Row):
    texts: list[str]
    """The objective, and then the broken rules."""


def as_row(found: Found) -> Row:
    if isinstance(found, dict):
        # The search keeps its own as `last`.
        return found.copy()
    if found.WhichOneof("kind") != "model":
        raise ValueError("rows needs the solutions of a model")
    return {**found.model.integers, **found.model.labels, **found.model.booleans}


def as_solution(found: Found) -> Solution:
    if not isinstance(found, dict):
        return found
    solution = Solution()
    model = solution.model
    model.SetInParent()
    for name, value in found.items():
        if isinstance(value, str):
            model.labels[name] = value
        elif isinstance(value, bool):
            model.booleans[name] = value
        else:
            model.integers[name] = value
    if isinstance(found, _ScoredRow):
        model.objective = found.texts[0]
        model.broken_rules.extend(found.texts[1:])
    return solution


class Unpacker:
    def __init__(self, legend: Legend) -> None:
        lists = [list(it.labels) for it in legend.label_lists]

        def reader(column: Legend.Column) -> Callable[[int], int | str | bool]:
            if column.HasField("label_list"):
                return lists[column.label_list].__getitem__
            return bool if column.boolean else int

        self._names = [column.name for column in legend.columns]
        self._readers = [reader(column) for column in legend.columns]

    def unpack(self, packed: PackedSolution) -> Row:
        # A slice makes a list in one call, where iterating makes one for each number.
        row: Row = dict(zip(self._names, map(call, self._readers, packed.numbers[:]), strict=True))
        if not packed.texts:
            return row
        scored = _ScoredRow(row)
        scored.texts = packed.texts[:]
        return scored
