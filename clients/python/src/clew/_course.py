"""The course of one search over several calls: what each response means, and whether to call again.

Nothing here waits, so threads and asyncio share it.
"""

from decimal import Decimal

import grpc

from clew._connection import Connection
from clew._errors import Error, cut
from clew._retrying import Backoff, Deadline
from clew._rows import Found, Unpacker
from clew._search import Outcome, Step
from clew.v1 import solver_pb2
from clew.v1.solver_pb2 import Legend, Progress, SolveRequest, SolveResponse

# A busy server may let a call or two time out unserved, without the search being stuck.
_MOST_STALLS = 3
# What a server calls the whole search until it has read the problem.
_START_CURSOR = "clew1.start"
_ENDINGS: dict[int, Outcome] = {
    solver_pb2.OUTCOME_COMPLETE: "complete",
    solver_pb2.OUTCOME_LIMIT_REACHED: "limit_reached",
}


class Course:
    def __init__(self, connection: Connection, request: SolveRequest, seconds: float) -> None:
        # Its cursor and its limit always stand for what is left.
        self._request = request
        self.deadline = Deadline(seconds)
        self.progress = Progress()
        self.outcome: Outcome | None = None
        self._backoff = Backoff(connection, self.deadline)
        # Calls that met the server's time limit since the cursor last moved.
        self._stalls = 0
        self._unpacker = Unpacker(Legend())
        self._begin_call()

    def _begin_call(self) -> None:
        self._first_cursor = self._request.cursor
        self._found = self._nodes = 0
        self._has_moved = False
        self._ending = solver_pb2.OUTCOME_UNSPECIFIED

    def step(self, response: SolveResponse) -> Step:
        """Takes a response in. If that sets `outcome`, the call is over."""
        request = self._request
        self._has_moved = self._shows_movement(response)
        if self._has_moved:
            self._stalls = 0
        # A heartbeat is no progress, but it does show that the server is alive.
        if self._has_moved or not response.outcome:
            self._backoff.reset()
        if response.HasField("legend"):
            self._unpacker = Unpacker(response.legend)
        solutions: list[Found] = [*response.solutions, *map(self._unpacker.unpack, response.packed)]
        fresh = len(solutions)
        if response.HasField("progress"):
            self.progress = response.progress
            # `int` refuses text of more than a few thousand digits.
            fresh = int(Decimal(response.progress.count)) - self._found
        self._found += fresh
        fresh_nodes = max(0, response.progress.nodes - self._nodes)
        self._nodes += fresh_nodes
        self._ending = response.outcome
        if self._ending in _ENDINGS or 0 < request.limit <= fresh:
            self.outcome = _ENDINGS.get(self._ending, "limit_reached")
        request.cursor, request.limit = response.cursor, max(0, request.limit - fresh)
        return Step(
            cursors=[response.cursor],
            solutions=solutions,
            counted=fresh - len(solutions),
            best=Decimal(self.progress.best) if self.progress.best else None,
            bound=Decimal(self.progress.bound) if self.progress.bound else None,
            nodes=fresh_nodes,
            provisional=list(response.provisional),
            outcome=_ENDINGS.get(self._ending),
        )

    def end_call(self, failure: Error | None) -> float:
        """How long to wait before the next call. Raises an error if the search cannot go on."""
        failure = failure or self._early_ending()
        self._begin_call()
        if failure and (self.deadline.left() or failure.code != grpc.StatusCode.DEADLINE_EXCEEDED):
            return self._backoff.delay(failure)
        return 0

    def last_step(self) -> Step | None:
        """None if another call should follow."""
        if self.outcome or not self.deadline.left():
            return Step(cursors=[self._request.cursor], outcome=self.outcome or "time_limit")
        return None

    def _shows_movement(self, response: SolveResponse) -> bool:
        # A search that has not begun has several cursors, so only its work shows that it has.
        if self._first_cursor in ("", _START_CURSOR):
            return bool(response.solutions or response.packed or response.progress.nodes)
        return response.cursor != self._first_cursor

    def _early_ending(self) -> Error | None:
        if self.outcome or not self.deadline.left() or (self._has_moved and self._ending):
            return None
        if self._ending == solver_pb2.OUTCOME_TIME_LIMIT:
            self._stalls += 1
        if self._stalls > _MOST_STALLS:
            raise Error(
                "the server's time limit is too short for this search to get anywhere; "
                "its --max-time-limit (CLEW_MAX_TIME_LIMIT) raises it",
                grpc.StatusCode.RESOURCE_EXHAUSTED,
                "TIME_LIMIT",
            )
        return cut("the server ended the call early")
