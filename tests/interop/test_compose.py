"""The real Dockerfile and compose file, on stand-in base images unless OFFICIAL_IMAGES is set.

It makes its own compose project, on free ports, and removes all of it afterwards.
"""

import json
import os
import re
import socket
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import clew
import pytest
from conftest import ROOT, count_with_curl, run, wait_until

SOLVE = "clew.v1.SolverService/Solve"
LISTING = ["permutations", *"abcdefghij", "--size", "7", "--format", "json"]
ENDLESS = {"problem": {"queens": {"n": 30}}, "goal": "GOAL_COUNT", "threads": 1}


def inspect(container):
    return json.loads(run("docker", "inspect", container))[0]


def is_healthy(container):
    return inspect(container)["State"]["Health"]["Status"] == "healthy"


def bytes_sent(container):
    lines = run("docker", "exec", container, "cat", "/proc/net/dev").splitlines()
    return sum(int(line.split()[9]) for line in lines if "eth" in line)


def cpu_ticks(container):
    fields = run("docker", "exec", container, "cat", "/proc/1/stat").split()
    return int(fields[13]) + int(fields[14])


class Stack:
    def __init__(self):
        free = ("127.0.0.1", 0)
        with socket.create_server(free) as grpc, socket.create_server(free) as http:
            ports = {"CLEW_PORT": grpc.getsockname()[1], "CLEW_HTTP_PORT": http.getsockname()[1]}
        self.address = f"127.0.0.1:{ports['CLEW_PORT']}"
        self.url = f"http://127.0.0.1:{ports['CLEW_HTTP_PORT']}"
        self.project = f"clew-test-{uuid.uuid4().hex[:8]}"
        self.network = f"{self.project}_default"
        stand_ins = "" if os.environ.get("OFFICIAL_IMAGES") else run(ROOT / ".ci/stand-in-images")
        images = dict(line.split("=") for line in stand_ins.split())
        self.environment = os.environ | images | {name: str(port) for name, port in ports.items()}

    def compose(self, *arguments):
        return run("docker-compose", "-p", self.project, *arguments, env=self.environment)

    def up(self, *flags):
        self.compose("up", "--detach", "--wait", *flags)

    def replicas(self):
        return self.compose("ps", "--quiet", "server").split()

    def grpcurl(self, request):
        command = ["grpcurl", "-plaintext", "-d", json.dumps(request), self.address, SOLVE]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def built():
    stack = Stack()
    try:
        stack.up("--build")
        yield stack
    finally:
        stack.compose("down", "--rmi", "local", "--timeout", "0")


@pytest.fixture
def stack(built):
    built.up()
    return built


@pytest.fixture(scope="module")
def undisturbed(binaries):
    return subprocess.run([binaries / "clew", *LISTING], capture_output=True, check=True).stdout


@pytest.fixture
def list_during(binaries, stack, undisturbed):
    """Lists through the balancer, and holds the search open while its replica is disturbed."""

    def list_during(disturb):
        before = {replica: bytes_sent(replica) for replica in stack.replicas()}
        command = [binaries / "clew", *LISTING, "--server", stack.address]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as cli, ThreadPoolExecutor() as pool:
            try:
                output = bytearray(cli.stdout.read(1 << 20))
                [serving] = (it for it in before if bytes_sent(it) - before[it] > 200_000)
                disturbance = pool.submit(disturb, serving)
                while not disturbance.done():
                    if len(output) < len(undisturbed) // 2:
                        output += cli.stdout.read(64 << 10)
                    time.sleep(0.05)
                disturbance.result()
                assert cli.poll() is None
                output += pool.submit(cli.stdout.read).result(timeout=45)
                assert cli.wait() == 0
            finally:
                cli.kill()
        assert len(output) == len(undisturbed)
        assert bool(output == undisturbed)
        return serving

    return list_during


def responses(text):
    return json.loads("[" + text.replace("}\n{", "},{") + "]")


def test_the_defaults_are_the_official_images_on_loopback():
    environment = {"PATH": os.environ["PATH"]}
    config = json.loads(run("docker-compose", "config", "--format", "json", env=environment))
    ports = [(it["host_ip"], it["published"]) for it in config["services"]["balancer"]["ports"]]
    assert ports == [("127.0.0.1", "50051"), ("127.0.0.1", "8080")]
    assert config["services"]["balancer"]["image"].startswith("haproxy:")
    images = config["services"]["server"]["build"]["args"]
    assert sorted(image.split(":")[0] for image in images.values()) == ["debian", "rust"]
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    assert dict(re.findall(r"^ARG (\w+)=(.+)", dockerfile, re.M)) == images


def test_every_container_may_open_a_file_for_each_end_of_each_connection():
    config = json.loads(run("docker-compose", "config", "--format", "json"))
    [connections] = re.findall(r"maxconn (\d+)", (ROOT / "deploy/haproxy.cfg").read_text())
    for service in config["services"].values():
        assert service["ulimits"]["nofile"]["soft"] > 2 * int(connections)


def test_three_healthy_replicas_run_without_root(stack):
    replicas = stack.replicas()
    assert len(replicas) == 3
    for replica in replicas:
        assert is_healthy(replica)
        assert run("docker", "exec", replica, "id", "-u") == "65532\n"


def test_grpcurl_streams_through_the_balancer(stack):
    stream = responses(stack.grpcurl({"problem": {"queens": {"n": 8}}}).communicate(timeout=30)[0])
    assert sum(len(response.get("solutions", [])) for response in stream) == 92
    assert stream[-1]["outcome"] == "OUTCOME_COMPLETE"


def test_curl_calls_through_the_balancer_and_other_sites_do_not(stack):
    assert count_with_curl(stack.url, "--retry", "5", "--fail") == "92"
    rebound = ["-H", "host: other.example", "-H", "origin: http://other.example"]
    with pytest.raises(AssertionError, match="403"):
        count_with_curl(stack.url, "--fail", *rebound)


def test_a_paused_stream_holds_up_no_other_on_its_connection(stack):
    with clew.Client(stack.address) as client:
        paused = [client.solve({"queens": {"n": 16}}) for _ in stack.replicas()]
        for search in paused:
            next(search)
        for _ in range(8):
            time.sleep(0.5)
            assert client.solve({"queens": {"n": 8}}, "count", time_limit=5).finish().count == 92


def test_a_search_outlives_its_killed_replica(list_during):
    list_during(lambda serving: run("docker", "kill", serving))


def test_a_search_outlives_a_restart_of_every_replica(stack, list_during):
    def restart_in_turn(serving):
        for replica in sorted(stack.replicas(), key=lambda replica: replica != serving):
            run("docker", "restart", replica)

    list_during(restart_in_turn)


def test_a_search_outlives_a_replica_that_loses_its_network(stack, list_during):
    lost = list_during(lambda it: run("docker", "network", "disconnect", stack.network, it))
    run("docker", "rm", "--force", lost)


def test_a_search_outlives_a_frozen_replica(list_during):
    frozen = list_during(lambda serving: run("docker", "kill", "--signal", "STOP", serving))
    run("docker", "rm", "--force", frozen)


def test_scaling_spreads_calls_and_a_hang_up_ends_them(binaries, stack):
    stack.up("--scale", "server=5")
    replicas = stack.replicas()
    assert len(replicas) == 5

    def busy():
        before = [cpu_ticks(replica) for replica in replicas]
        time.sleep(1)
        return sum(cpu_ticks(replica) - ticks > 5 for replica, ticks in zip(replicas, before))

    # Not grpcurl, whose reflection stream stays open and counts as a second call.
    endless = ["queens", "30", "--count", "--threads", "1", "--server", stack.address]
    calls = [subprocess.Popen([binaries / "clew", *endless]) for _ in replicas]
    try:
        wait_until(lambda: busy() == 5)
    finally:
        for call in calls:
            call.kill()
            call.wait()
    wait_until(lambda: busy() == 0)


def test_stopping_the_stack_gives_each_search_its_cursor(stack):
    replicas = stack.replicas()
    # Just after scaling down, the balancer may still pick a replica that has gone.
    for _ in range(20):
        call = stack.grpcurl(ENDLESS)
        if first_line := call.stdout.readline():
            break
        call.wait()
        time.sleep(0.5)
    stack.compose("stop")
    last = responses(first_line + call.stdout.read())[-1]
    assert call.wait() == 0
    assert last["outcome"] == "OUTCOME_INTERRUPTED"
    assert last["cursor"].startswith("clew1.")
    assert [inspect(replica)["State"]["ExitCode"] for replica in replicas] == [0, 0, 0]
