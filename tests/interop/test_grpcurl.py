import json
import subprocess

SOLVE = "clew.v1.SolverService/Solve"


def grpcurl(*arguments):
    command = ["grpcurl", "-plaintext", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def call(server, method, request):
    result = grpcurl("-d", json.dumps(request), server, method)
    assert result.returncode == 0, result.stderr
    return json.loads("[" + result.stdout.replace("}\n{", "},{") + "]")


def test_each_solution_is_streamed_and_the_last_response_has_the_outcome(server):
    responses = call(server, SOLVE, {"problem": {"queens": {"n": 8}}})
    boards = [tuple(it["queens"]["columns"]) for r in responses for it in r.get("solutions", [])]
    assert len(set(boards)) == len(boards) == 92
    assert responses[-1]["outcome"] == "OUTCOME_COMPLETE"


def test_the_parts_of_a_split_add_up(server):
    request = {"problem": {"queens": {"n": 9}}, "goal": "GOAL_COUNT"}
    [split] = call(server, "clew.v1.SolverService/Split", request | {"parts": 3})
    lasts = [call(server, SOLVE, request | {"cursor": cursor})[-1] for cursor in split["cursors"]]
    assert sum(int(last["progress"]["count"]) for last in lasts) == 352


def test_error_details_are_readable(server):
    result = grpcurl("-d", '{"problem": {"queens": {"n": 99999}}}', server, SOLVE)
    assert "InvalidArgument" in result.stderr
    assert '"field": "problem.queens.n"' in result.stderr
    assert '"reason": "INVALID_PROBLEM"' in result.stderr


def test_reflection_and_health(server):
    assert "clew.v1.SolverService" in grpcurl(server, "list").stdout
    assert "Searches a problem" in grpcurl(server, "describe", "clew.v1.SolverService").stdout
    assert call(server, "grpc.health.v1.Health/Check", {}) == [{"status": "SERVING"}]
    for version in ("v1", "v1alpha"):
        method = f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        assert "listServicesResponse" in call(server, method, {"listServices": ""})[0]


def test_a_token_guards_everything_but_health(start_server, tmp_path):
    (tmp_path / "token").write_text("sesame")
    server = start_server("--token-file", tmp_path / "token").address
    assert "Unauthenticated" in grpcurl(server, "list").stderr
    assert grpcurl("-H", "authorization: Bearer sesame", server, "list").returncode == 0
