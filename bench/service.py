"""A server under load."""

from harness import Bench, duration, header, in_process, row, server


def load(scenario: str) -> list[float]:
    with server() as (address, process):
        return in_process("load", scenario, address, process)


def section(_: Bench) -> None:
    header("Situation", "Result")
    idle, busy = load("busy")
    row("`queens 8` on an idle server, 99th percentile", duration(idle))
    row("The same beside 50 endless searches", duration(busy))
    cpu, memory, latency = load("unread")
    row("The same beside 1,000 unread streams", duration(latency))
    row("The server with those streams", f"{memory / 1e6:.0f} MB, {cpu:.1%} of a CPU")
    causes = ["a cancel", "a closed connection", "`time_limit`", "the gRPC deadline"]
    for cause, seconds in zip(causes, load("stopping")):
        row(f"Work after {cause}, at worst", duration(seconds))
