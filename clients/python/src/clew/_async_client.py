"""The service's methods, for asyncio."""

import math
from collections.abc import Callable, Iterable
from contextlib import aclosing
from typing import Any, Self

from clew import _cursors
from clew._base_client import BaseClient, Resume, only
from clew._connection import AsyncConnection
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
from clew._resuming import Resuming, split_call, timed_call
from clew._retrying import Deadline, checked_seconds, until_answered_async
from clew._search import AsyncSearch, exact_count
from clew._suite import Row, receive_async, suite_request
from clew.v1.model_pb2 import ModelProblem
from clew.v1.reconcile_pb2 import PaymentMatch, ReconcileRequest
from clew.v1.solver_pb2 import (
    ExplainRequest,
    ExplainResponse,
    SolveRequest,
    SuiteResponse,
    ValuesRequest,
    ValuesResponse,
)


class AsyncClient(BaseClient[AsyncConnection, AsyncSearch]):
    """A `Client` for asyncio. Make it in the event loop that uses it.

    `solve`, `sample` and `top` give a search for `async for`. The other methods are awaited.
    """

    _connection_type = AsyncConnection

    async def count(
        self, problem: ProblemLike, *, threads: int | None = None, time_limit: float | None = None
    ) -> int:
        """See `Client.count`."""
        search = self.solve(problem, "count", threads=threads, time_limit=time_limit)
        return exact_count(await search.finish())

    async def split(
        self,
        problem: ProblemLike,
        goal: Goal | None = None,
        *,
        parts: int,
        cursor: str | None = None,
    ) -> list[str]:
        """See `Client.split`."""
        cursors, unread = _cursors.decode(cursor)
        request = solve_request(problem, goal)
        request.cursor = only(cursors)
        parts = whole("parts", parts, least=1, bits=32)
        try:
            first, *others = await self._split(request, parts)
        except Error as error:
            if error.reason != "OPTIMUM_NOT_PROVEN":
                raise
            await self._move_past_proof(request)
            first, *others = await self._split(request, parts)
        return [_cursors.encode([first], unread), *others]

    async def explain(
        self, model: ModelLike, *, time_limit: float | None = None
    ) -> ExplainResponse:
        """See `Client.explain`."""
        request = ExplainRequest(model=message(model, ModelProblem, "model"))
        response: ExplainResponse = await self._ask("Explain", request, time_limit)
        return response

    async def values(
        self, model: ModelLike, *, count: bool = False, time_limit: float | None = None
    ) -> ValuesResponse:
        """See `Client.values`."""
        response: ValuesResponse = await self._ask(
            "Values", values_request(model, count), time_limit
        )
        return response

    async def suite(
        self,
        model: ModelLike,
        *,
        strength: int | None = None,
        keep: Iterable[Row] = (),
        time_limit: float | None = None,
        seed: int = 0,
    ) -> SuiteResponse:
        """See `Client.suite`."""
        request = suite_request(model, strength, keep, seed)
        connection = self._connection
        deadline = Deadline(checked_seconds("time_limit", time_limit))
        return await until_answered_async(
            connection, deadline, lambda: receive_async(connection, request, deadline)
        )

    async def reconcile(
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
        """See `Client.reconcile`."""
        request = reconcile_request(payments, items, max_size, fees, tolerance, within_days)
        response = await self._ask("Reconcile", request, time_limit)
        return list(response.matches)

    async def close(self) -> None:
        """Closes the connection, which cancels its searches."""
        await self._connection.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _search(
        self,
        cursor: str | None,
        limit: int | None,
        resume: Resume,
        seconds: float,
        ask_for_rows: Callable[[], None],
    ) -> AsyncSearch:
        return AsyncSearch(
            cursor,
            limit,
            lambda cursors, most: resume(cursors, most).async_steps(seconds),
            ask_for_rows,
        )

    async def _ask(
        self,
        method: str,
        request: ExplainRequest | ValuesRequest | ReconcileRequest,
        time_limit: float | None,
    ) -> Any:
        connection = self._connection
        deadline = Deadline(checked_seconds("time_limit", time_limit))
        return await until_answered_async(
            connection, deadline, lambda: timed_call(connection, method, request, deadline)
        )

    async def _split(self, search: SolveRequest, parts: int) -> list[str]:
        connection = self._connection
        response = await until_answered_async(
            connection, Deadline(math.inf), lambda: split_call(connection, search, parts)
        )
        return list(response.cursors)

    async def _move_past_proof(self, request: SolveRequest) -> None:
        search = Resuming(self._connection, request)
        async with aclosing(search.async_steps(math.inf)) as steps:
            async for _ in steps:
                if search.progress.optimum_proven:
                    break
