"""The service's methods, for threads."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, Self

from clew import _cursors
from clew._base_client import BaseClient, Resume, only
from clew._connection import Connection
from clew._errors import Error
from clew._goals import Goal
from clew._requests import (
    ModelLike,
    Number,
    PostingLike,
    ProblemLike,
    message,
    reconcile_request,
    solve_request,
    values_request,
    whole,
)
from clew._resuming import Resuming, split, timed_call, values
from clew._retrying import Deadline, checked_seconds, until_answered
from clew._search import Search, exact_count
from clew._suite import Row, receive, suite_request
from clew.v1.model_pb2 import ModelProblem
from clew.v1.reconcile_pb2 import PaymentMatch, ReconcileRequest
from clew.v1.solver_pb2 import ExplainRequest, ExplainResponse, SuiteResponse, ValuesResponse


class Client(BaseClient[Connection, Search]):
    """A connection to a server or a balancer. Threads may share it.

    A problem is a `clew.Problem`, or a dictionary in the shape of its JSON, in which a decimal may
    be a number. Failures raise `clew.Error`.
    """

    _connection_type = Connection

    def count(
        self, problem: ProblemLike, *, threads: int | None = None, time_limit: float | None = None
    ) -> int:
        """How many solutions there are. If time runs out, it raises an error.

        For more settings, or a count that can be resumed, give `solve` the goal "count".
        """
        search = self.solve(problem, "count", threads=threads, time_limit=time_limit)
        return exact_count(search.finish())

    def split(
        self,
        problem: ProblemLike,
        goal: Goal | None = None,
        *,
        parts: int,
        cursor: str | None = None,
    ) -> list[str]:
        """Divides a search into cursors that share no solution and miss none.

        For "all_best" it first proves the optimum, if the cursor is from before that.
        """
        cursors, unread = _cursors.decode(cursor)
        request = solve_request(problem, goal)
        request.cursor = only(cursors)
        parts = whole("parts", parts, least=1, bits=32)
        try:
            first, *others = split(self._connection, request, parts)
        except Error as error:
            if error.reason != "OPTIMUM_NOT_PROVEN":
                raise
            request.cursor = _past_proof(Resuming(self._connection, request))
            first, *others = split(self._connection, request, parts)
        return [_cursors.encode([first], unread), *others]

    def explain(self, model: ModelLike, *, time_limit: float | None = None) -> ExplainResponse:
        """Says whether a model has a solution and, if not, which of its rules conflict."""
        request = ExplainRequest(model=message(model, ModelProblem, "model"))
        response: ExplainResponse = self._ask("Explain", request, time_limit)
        return response

    def values(
        self, model: ModelLike, *, count: bool = False, time_limit: float | None = None
    ) -> ValuesResponse:
        """Says which values each shown variable can take and, with `count`, in how many solutions.

        If time runs out, the response is not `complete`.
        """
        seconds = checked_seconds("time_limit", time_limit)
        return values(self._connection, values_request(model, count), seconds)

    def suite(
        self,
        model: ModelLike,
        *,
        strength: int | None = None,
        keep: Iterable[Row] = (),
        time_limit: float | None = None,
        seed: int = 0,
    ) -> SuiteResponse:
        """Finds few solutions that hold every possible combination of `strength` values (2).

        It begins with the rows in `keep`, which are earlier rows or dictionaries of values. With a
        time limit it shrinks the suite for that long. The response has all the rows, and
        `OUTCOME_COMPLETE` if they cover everything.
        """
        request = suite_request(model, strength, keep, seed)
        connection = self._connection
        deadline = Deadline(checked_seconds("time_limit", time_limit))
        return until_answered(connection, deadline, lambda: receive(connection, request, deadline))

    def reconcile(
        self,
        payments: Iterable[PostingLike],
        items: Iterable[PostingLike],
        *,
        max_size: int | None = None,
        fees: Iterable[Number] = (),
        tolerance: Number = 0,
        within_days: int | None = None,
        time_limit: float | None = None,
    ) -> list[PaymentMatch]:
        """Matches payments to open items, using no item twice. Gives a match for each payment.

        A posting is a dictionary with an `amount`, and perhaps an `id`, `party`, `date`, `memo` and
        `currency`. A payment may be short of its items' total by one of the `fees`.
        """
        request = reconcile_request(payments, items, max_size, fees, tolerance, within_days)
        return list(self._ask("Reconcile", request, time_limit).matches)

    def close(self) -> None:
        """Closes the connection, which cancels its searches."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(
        self, method: str, request: ExplainRequest | ReconcileRequest, time_limit: float | None
    ) -> Any:
        connection = self._connection
        deadline = Deadline(checked_seconds("time_limit", time_limit))
        return until_answered(
            connection, deadline, lambda: timed_call(connection, method, request, deadline)
        )

    def _search(
        self,
        cursor: str | None,
        limit: int | None,
        resume: Resume,
        seconds: float,
        ask_for_rows: Callable[[], None],
    ) -> Search:
        return Search(
            cursor, limit, lambda cursors, most: resume(cursors, most).steps(seconds), ask_for_rows
        )


def _past_proof(search: Resuming) -> str:
    with closing(search.steps(math.inf)) as steps:
        proven = next(step for step in steps if search.progress.optimum_proven or step.outcome)
    return proven.cursors[0]
