"""What the two clients share: connecting, and the methods that only describe a search."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, Self, TypeVar

from clew._connection import Connection, File
from clew._errors import invalid
from clew._goals import Goal
from clew._local_server import LocalServer
from clew._requests import Number, ProblemLike, checked_limit, solve_request
from clew._resuming import Resuming
from clew._retrying import checked_seconds

# Takes the cursors, and the most solutions wanted or 0 for all.
Resume = Callable[[list[str], int], Resuming]

_Connection = TypeVar("_Connection", bound=Connection)
_Search = TypeVar("_Search")


class BaseClient(ABC, Generic[_Connection, _Search]):
    _connection_type: type[_Connection]

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls_ca: File | None = None,
        tls_cert: File | None = None,
        tls_key: File | None = None,
    ) -> None:
        """`address` is HOST:PORT, or an https:// URL for TLS. The TLS arguments name PEM files.

        What is not given comes from CLEW_SERVER (else 127.0.0.1:50051), CLEW_TOKEN_FILE or
        CLEW_TOKEN, CLEW_TLS_CA, CLEW_TLS_CLIENT_CERT and CLEW_TLS_CLIENT_KEY.
        """
        self._connection = self._connection_type(address, token, tls_ca, tls_cert, tls_key)

    @classmethod
    def local(cls, *flags: str, program: File = "clew-server") -> Self:
        """Starts a private server, which stops when the client closes or this program ends.

        `flags` are the server's, as in `local("--max-memory", "4GiB")`.
        """
        client = cls.__new__(cls)
        client._connection = cls._connection_type.owning(LocalServer(program, flags))
        return client

    def solve(
        self,
        problem: ProblemLike,
        goal: Goal | None = None,
        *,
        limit: int | None = None,
        time_limit: float | None = None,
        cursor: str | None = None,
        threads: int | None = None,
        better_than: Number | None = None,
        seed: int = 0,
        how_many: int | None = None,
        differ_by: int | None = None,
    ) -> _Search:
        """Streams solutions, and resumes by itself if the stream is cut.

        The goal is by default "best" if the problem has an objective, and otherwise "all".
        `time_limit` is in seconds. `cursor` is from an earlier search, or from `split`.
        `how_many` is for the goals "sample" and "top", and `differ_by` for "top".
        """
        request = solve_request(
            problem,
            goal,
            threads=threads,
            better_than=better_than,
            seed=seed,
            how_many=how_many,
            differ_by=differ_by,
        )
        seconds = checked_seconds("time_limit", time_limit)

        def resume(cursors: list[str], limit: int) -> Resuming:
            request.cursor, request.limit = only(cursors), limit
            return Resuming(self._connection, request)

        def ask_for_rows() -> None:
            request.allow_packed = request.problem.HasField("model")

        return self._search(cursor, checked_limit(limit, goal), resume, seconds, ask_for_rows)

    def sample(self, problem: ProblemLike, how_many: int, *, seed: int = 0) -> _Search:
        """Independent draws, each solution equally likely. The same seed gives the same draws.

        For more settings, give `solve` the goal "sample".
        """
        return self.solve(problem, "sample", how_many=how_many, seed=seed)

    def top(
        self,
        problem: ProblemLike,
        how_many: int,
        *,
        differ_by: int | None = None,
        time_limit: float | None = None,
    ) -> _Search:
        """The best solutions, best first. If time runs out, see the search's `provisional`.

        On a model, each differs from every earlier one in at least `differ_by` shown variables.
        For more settings, give `solve` the goal "top".
        """
        return self.solve(
            problem, "top", how_many=how_many, differ_by=differ_by, time_limit=time_limit
        )

    @abstractmethod
    def _search(
        self,
        cursor: str | None,
        limit: int | None,
        resume: Resume,
        seconds: float,
        ask_for_rows: Callable[[], None],
    ) -> _Search: ...


def only(cursors: list[str]) -> str:
    if len(cursors) > 1:
        raise invalid("cursor", "it is from a cluster, so give it to clew.dask.solve")
    return cursors[0]
