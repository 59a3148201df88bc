"""A running search as its caller sees it, whether on one server or on a cluster."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Literal, Self, TypeVar

import grpc

from clew import _cursors
from clew._errors import Error
from clew._rows import Found, Row, as_row, as_solution
from clew.v1.solver_pb2 import Solution

Outcome = Literal["complete", "limit_reached", "time_limit"]

_Taken = TypeVar("_Taken")


@dataclass(frozen=True, kw_only=True)
class Step:
    """What has been found since the step before, and what is left after it."""

    cursors: Sequence[str]
    solutions: Sequence[Found] = ()
    counted: int = 0
    """Solutions that were counted and not sent."""
    nodes: int = 0
    best: Decimal | None = None
    bound: Decimal | None = None
    provisional: Sequence[Solution] = ()
    outcome: Outcome | None = None


Steps = Generator[Step, None, None]
AsyncSteps = AsyncGenerator[Step, None]


class SearchState:
    """What a search has found, and what of that is still to be read."""

    count: int
    """How many solutions have been yielded or counted."""
    best: Decimal | None
    """The best objective value found."""
    bound: Decimal | None
    """No solution is better than this, if that is known. A cluster knows it only at the end."""
    nodes: int
    """How many choices have been tried."""
    provisional: Sequence[Solution]
    """For the goal "top", after a time limit: the best known for the next ranks, best first."""
    outcome: Outcome | None
    """Why the search ended. It is None until then, and after an early `close`."""

    # Python raises KeyboardInterrupt at calls and loops. So that none loses a solution, each change
    # of state is worked out first, and then made by plain assignments.

    def __init__(
        self, cursor: str | None, limit: int | None, ask_for_rows: Callable[[], None]
    ) -> None:
        cursors, unread = _cursors.decode(cursor)
        self.count, self.best, self.outcome = 0, None, None
        self._last: Found | None = None
        self._ask_for_rows = ask_for_rows
        self.bound = None
        self.nodes = 0
        self.provisional = ()
        self._limit = limit
        self._step = Step(cursors=cursors)
        self._unread: deque[Found] = deque(unread)
        # A cursor's own solutions wait until the server has seen that it suits the problem.
        self._is_accepted = False
        self._is_closed = False

    @property
    def last(self) -> Solution | None:
        """The latest solution yielded. When optimising, it is the best so far."""
        return None if self._last is None else as_solution(self._last)

    @last.setter
    def last(self, solution: Solution | None) -> None:
        self._last = solution

    @property
    def cursor(self) -> str:
        """Exactly what has not been yielded or counted. Pass it as `cursor` to go on."""
        return _cursors.encode(self._step.cursors, [as_solution(it) for it in self._unread])

    def _room(self) -> int:
        """How many solutions can be handed over without waiting."""
        if self._is_closed or not self._is_accepted:
            return 0
        wanted = len(self._unread) if self._limit is None else max(0, self._limit - self.count)
        return min(len(self._unread), wanted)

    def _take(self, convert: Callable[[Found], _Taken]) -> _Taken:
        taken = convert(self._unread[0])
        self._last = self._unread[0]
        del self._unread[0]
        self.count += 1
        return taken

    def _take_batch(self) -> list[Solution]:
        size = self._room()
        batch = [as_solution(found) for found in islice(self._unread, size)]
        rest = deque(islice(self._unread, size, None))
        self._unread, self.count = rest, self.count + size
        self._last = batch[-1] if batch else self._last
        return batch

    def _is_over(self) -> bool:
        """Sets the outcome, if the search has just come to its end."""
        if self._is_closed:
            return True
        if self._step.outcome and not self._unread:
            self.outcome = self._step.outcome
        elif self._limit is not None and self.count >= self._limit:
            self.outcome = "limit_reached"
        return self.outcome is not None

    def _remainder(self) -> tuple[list[str], int]:
        """The cursors to start from, and the most solutions wanted, or 0 for all."""
        taken = self.count + len(self._unread)
        return list(self._step.cursors), 0 if self._limit is None else max(1, self._limit - taken)

    def _record(self, step: Step) -> None:
        self._step, self._is_accepted = step, True
        self._unread += step.solutions
        self.count += step.counted
        self.best = self.best if step.best is None else step.best
        self.bound = self.bound if step.bound is None else step.bound
        self.nodes += step.nodes
        if step.solutions or step.provisional or step.outcome == "complete":
            self.provisional = step.provisional


class Search(SearchState, Iterator[Solution]):
    """Yields each solution once, as it is found. Closing or dropping it cancels the search.

    It comes from a `solve` function. Nothing is sent until the first solution is asked for. After
    an error or an interrupt, reading on resumes it, with its time limit afresh.
    """

    def __init__(
        self,
        cursor: str | None,
        limit: int | None,
        start: Callable[[list[str], int], Steps],
        ask_for_rows: Callable[[], None] = lambda: None,
    ) -> None:
        """Internal."""
        super().__init__(cursor, limit, ask_for_rows)
        self._start = start
        self._steps: Steps | None = None

    def __next__(self) -> Solution:
        while not self._room():
            if not self._advance():
                raise StopIteration
        return self._take(as_solution)

    def rows(self) -> Iterator[Row]:
        """Yields a model's solutions as flat dictionaries: the quickest way to read them."""
        self._ask_for_rows()
        while self._room() or self._advance():
            if self._room():
                yield self._take(as_row)

    def batches(self) -> Iterator[list[Solution]]:
        """Yields the solutions as they arrive together, and an empty list for mere progress."""
        while self._room() or self._advance():
            yield self._take_batch()

    def finish(self) -> Self:
        """Runs the search to its end, for its `count`, `best` and `last`."""
        deque(self.batches(), maxlen=0)
        return self

    def close(self) -> None:
        """Cancels the search. Its cursor stays good."""
        self._is_closed = True
        if self._steps:
            self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _advance(self) -> bool:
        """Waits for the next step, unless the search is over."""
        if self._is_over():
            self.close()
            return False
        # Steps that fail are not put back, so the next attempt starts from the last step taken.
        steps, self._steps = self._steps, None
        steps = steps or self._start(*self._remainder())
        self._record(next(steps))
        self._steps = steps
        return True


class AsyncSearch(SearchState, AsyncIterator[Solution]):
    """A `Search` for `async for`.

    Cancelling the task that reads it loses nothing: reading on resumes the search.
    """

    def __init__(
        self,
        cursor: str | None,
        limit: int | None,
        start: Callable[[list[str], int], AsyncSteps],
        ask_for_rows: Callable[[], None] = lambda: None,
    ) -> None:
        """Internal."""
        super().__init__(cursor, limit, ask_for_rows)
        self._start = start
        self._steps: AsyncSteps | None = None
        self._reading = asyncio.Lock()

    async def __anext__(self) -> Solution:
        while not self._room():
            if not await self._advance():
                raise StopAsyncIteration
        return self._take(as_solution)

    async def rows(self) -> AsyncIterator[Row]:
        """Yields a model's solutions as flat dictionaries: the quickest way to read them."""
        self._ask_for_rows()
        while self._room() or await self._advance():
            if self._room():
                yield self._take(as_row)

    async def batches(self) -> AsyncIterator[list[Solution]]:
        """Yields the solutions as they arrive together, and an empty list for mere progress."""
        while self._room() or await self._advance():
            yield self._take_batch()

    async def finish(self) -> Self:
        """Runs the search to its end, for its `count`, `best` and `last`."""
        async for _ in self.batches():
            pass
        return self

    async def close(self) -> None:
        """Cancels the search. Its cursor stays good."""
        self._is_closed = True
        if self._steps:
            await self._steps.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _advance(self) -> bool:
        # A second reader would otherwise start a second call from the same cursor.
        async with self._reading:
            if self._room():
                return True
            if self._is_over():
                await self.close()
                return False
            steps, self._steps = self._steps, None
            steps = steps or self._start(*self._remainder())
            self._record(await anext(steps))
            self._steps = steps
            return True


def exact_count(search: SearchState) -> int:
    """That of a count that has been run to its end."""
    if search.outcome != "complete":
        message = "the time limit passed before the count was complete"
        raise Error(message, grpc.StatusCode.DEADLINE_EXCEEDED, "TIME_LIMIT")
    return search.count
