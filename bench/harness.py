"""Timing processes, and printing tables."""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
CLEW = RELEASE / "clew"
BASELINES = ROOT / "bench/baselines"
CASES = ROOT / "bench/cases"

Command = Sequence[object]


@dataclass(order=True)
class Timing:
    seconds: float
    out: str
    err: str


def timed(
    *command: object, keep_output: bool = True, may_find_none: bool = False, **environment: str
) -> Timing:
    """The wall time of a whole process."""
    started = time.perf_counter()
    result = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    seconds = time.perf_counter() - started
    if result.returncode not in ((0, 1, 3) if may_find_none else (0, 3)):
        raise RuntimeError(f"{command} failed: {result.stderr}")
    return Timing(seconds, (result.stdout or "").strip(), result.stderr.strip())


def race(*commands: Command, rounds: int = 3, keep_output: bool = True) -> list[Timing]:
    """Runs the commands in turn, and gives each one's best run."""
    runs = [[timed(*it, keep_output=keep_output) for it in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*runs)]


def peak_megabytes(*command: object) -> float:
    """A process's peak memory. A child starts with its parent's, so a small one starts it."""
    starter = (
        "import os, sys\n"
        "quiet = [(os.POSIX_SPAWN_OPEN, it, os.devnull, os.O_WRONLY, 0) for it in (1, 2)]\n"
        "child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)\n"
        "print(os.wait4(child, 0)[2].ru_maxrss)"
    )
    return int(timed(sys.executable, "-S", "-c", starter, *command).out) * 1024 / 1e6


def server_megabytes(process: int) -> float:
    """A running process's peak memory so far."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def in_process(*arguments: object) -> list[float]:
    return [float(cell) for cell in timed(RELEASE / "clew-bench", *arguments).out.split("\t")]


def peer(*arguments: object, limit: float) -> tuple[float, int] | None:
    """A Python peer's own time and its answer, or None if it gave none within the limit."""
    command = [sys.executable, str(ROOT / "bench/peers.py"), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        if process.stdout.readline() != "ready\n":
            raise RuntimeError("the peer did not start; pip install -r bench/requirements.txt")
        try:
            process.wait(limit)
        except subprocess.TimeoutExpired:
            process.kill()
        figures = process.stdout.read().split()
    return (float(figures[-2]), int(figures[-1])) if process.returncode == 0 else None


@contextmanager
def server(*flags: str, soft_file_limit: int | None = None) -> Iterator[tuple[str, int]]:
    """A server on loopback: its address and its process id."""
    command = [str(RELEASE / "clew-server"), "--listen=127.0.0.1:0", "--log-format=json", *flags]
    if soft_file_limit:
        command = ["sh", "-c", f'ulimit -S -n {soft_file_limit} && exec "$0" "$@"', *command]
    with open(RELEASE / "bench-server.log", "w+") as log:
        process = subprocess.Popen(command, stderr=log)
        try:
            time.sleep(0.5)
            yield json.loads(Path(log.name).read_text().splitlines()[0])["address"], process.pid
        finally:
            process.kill()
            process.wait()


@dataclass
class Bench:
    data: Path | None
    """The folder of outside data, if one was given."""
    scratch: Path
    only: Sequence[str] = ()
    """The cases of the counting, challenge and planning sections to run. Empty means all."""
    patience: float = 60
    """The seconds that Clew and each peer get for a counting case."""
    or_tools: Path | None = None
    """Where conda-forge's `ortools-cpp` is installed, for its FlatZinc solver."""
    threads: int = 1
    """Clew's, in the challenge section."""
    pict: Path | None = None
    """A Python interpreter that has `pypict`, whose wheels are for older versions than ours."""

    earlier: Path | None = None
    """The folder `target/release` of an earlier commit, to compare with."""

    def compile(self, source: Path, *flags: str) -> Path:
        program = self.scratch / source.stem
        compiler = "gcc" if source.suffix == ".c" else "g++"
        timed(compiler, "-O3", "-march=native", "-o", program, source, *flags)
        return program

    def outside(self, name: str) -> Path | None:
        """A file of the outside data, if it is there."""
        return self.data / name if self.data and (self.data / name).exists() else None


def cases(index: Path) -> list[dict[str, str]]:
    with open(index) as file:
        return list(csv.DictReader(file, delimiter="\t" if index.suffix == ".tsv" else ","))


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|" + "---|" * len(cells))


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    verdict = (
        f"{theirs / ours:.3g}× as fast" if ours <= theirs else f"{ours / theirs:.3g}× the time"
    )
    row(work, duration(ours), f"{peer}, {duration(theirs)}", verdict)
