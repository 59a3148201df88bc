"""Data, plain solutions, and a server of one's own."""

import asyncio
import gc
import os
import subprocess
import sys
from decimal import Decimal

import clew
import pytest
from conftest import wait_until
from problems import queens


@pytest.fixture
def program(binaries):
    return binaries / "clew-server"


def is_serving(address):
    try:
        clew.Client(address, token="wrong").count(queens(1))
    except clew.Unavailable:
        return False
    except clew.Error as error:
        assert error.code.name == "UNAUTHENTICATED"
        return True
    raise AssertionError("the server took a wrong token")


def test_a_local_server_is_private_and_stops_with_its_client(program, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CLEW_TLS_CA", "missing.pem")
        patch.setenv("CLEW_TOKEN_FILE", "missing")
        client = clew.Client.local(program=program)
    address = client._connection.address
    with client:
        assert client.count(queens(8)) == 92
        assert is_serving(address)
    assert not is_serving(address)


def test_a_local_server_lasts_as_long_as_its_search(program):
    client = clew.Client.local(program=program)
    search, address = client.solve(queens(6)), client._connection.address
    del client
    gc.collect()
    assert len(list(search)) == 4
    del search
    gc.collect()
    assert not is_serving(address)


def test_a_local_server_stops_when_its_program_is_killed(binaries):
    code = "import clew, os; c = clew.Client.local(); print(c._connection.address, flush=True); "
    path = os.environ | {"PATH": str(binaries)}
    command = [sys.executable, "-c", code + "os._exit(1)"]
    address = subprocess.run(command, env=path, capture_output=True, text=True).stdout.strip()
    assert address.startswith("127.0.0.1:")
    wait_until(lambda: not is_serving(address))


def test_a_local_server_that_cannot_start_says_why(program, monkeypatch, tmp_path):
    with pytest.raises(clew.Error, match="unexpected argument '--nonsense'"):
        clew.Client.local("--nonsense", program=program)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(clew.Error, match="cargo install"):
        clew.Client.local()


def test_a_solution_as_plain_python(server):
    model = {
        "data": {
            "prices": {"tea": Decimal("0.1"), "jam": 0.2},
            "days": range(9, 11),
            "blank": float("nan"),
        },
        "variables": [
            {"name": "n", "each": "item in prices, day in days", "values": "[day]"},
            {"name": "open", "boolean": True},
            {"name": "open[1]", "labels": ["late"]},
        ],
        "rules": [{"require": "!open && blank == null"}],
        "minimize": "sum(prices.map(item, prices[item] * n[item][9]))",
    }
    search = clew.Client(server).solve({"model": model}).finish()
    assert search.best == Decimal("2.7")
    row = {9: 9, 10: 10}
    plain = clew.as_dict(search.last)
    assert plain == {"n": {"jam": row, "tea": row}, "open": False, "open[1]": "late"}
    assert list(plain["n"]["tea"]) == [9, 10]
    with pytest.raises(KeyError):
        plain["n"]["tee"]
    with pytest.raises(ValueError, match="of a model"):
        clew.as_dict(clew.Solution(queens={}))


@pytest.mark.parametrize("datum", [2**53 + 1, float("inf"), {1: 2}, {"a"}, b"a"])
def test_data_that_would_change_on_the_way_is_refused(datum, unserved):
    with pytest.raises(clew.Error, match=r"problem\.model\.data\.rows\[0\]"):
        clew.Client(unserved).solve({"model": {"data": {"rows": [datum]}}})


def test_a_count_that_runs_out_of_time_is_an_error(server):
    client = clew.Client(server)
    assert client.count(queens(8), time_limit=60) == 92
    with pytest.raises(clew.Error) as raised:
        client.count(queens(30), time_limit=0.1)
    assert raised.value.reason == "TIME_LIMIT"


MIXED = {
    "variables": [
        {"name": "size", "range": {"min": -2, "max": 2}},
        {"name": "tag", "each": "i in range(2)", "labels": ["", "b", "c"]},
        {"name": "on", "boolean": True},
    ]
}


def flat(solution):
    return {**solution.model.integers, **solution.model.labels, **solution.model.booleans}


def test_rows_are_the_solutions_and_share_their_cursors(server):
    with clew.Client(server) as client:
        solutions = list(client.solve({"model": MIXED}))
        search = client.solve({"model": MIXED})
        rows = search.rows()
        first = [next(rows) for _ in range(7)]
        assert list(first[0]) == ["size", "tag[0]", "tag[1]", "on"]
        assert type(first[0]["on"]) is bool
        first[-1], changed = dict(first[-1]), first[-1]
        changed.clear()
        assert search.last == solutions[6]
        assert list(client.solve({"model": MIXED}, cursor=search.cursor)) == solutions[7:]
        assert next(search) == solutions[7]
        assert first + list(rows) == [flat(it) for it in solutions[:7] + solutions[8:]]
        assert (search.count, search.outcome) == (90, "complete")

        best = client.solve({"model": MIXED | {"maximize": "size"}}, "all_best")
        assert [row["size"] for row in best.rows()] == [2] * 18
        assert best.last.model.objective == "2"
        with pytest.raises(ValueError, match="of a model"):
            next(client.solve(queens(4)).rows())


def test_rows_come_asynchronously_too(server):
    async def read():
        async with clew.AsyncClient(server) as client:
            return [row async for row in client.solve({"model": MIXED}).rows()]

    with clew.Client(server) as client:
        assert asyncio.run(read()) == [flat(it) for it in client.solve({"model": MIXED})]
