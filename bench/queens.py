"""Queens, the search loop and wildcards."""

from pathlib import Path

from harness import (
    BASELINES,
    CLEW,
    Bench,
    compare,
    duration,
    header,
    in_process,
    race,
    timed,
)


def section(bench: Bench) -> None:
    baseline = bench.compile(BASELINES / "queens.c")
    flags = Path("/proc/cpuinfo").read_text().split()
    header("Work", "Clew", "Beside", "Result")

    count = [CLEW, "queens", 16, "--count", "--threads", 1]
    needs = {"avx512": "avx512_vbmi2", "avx512bw": "avx512bw", "avx2": "avx2", "portable": ":"}
    kernels = [name for name, flag in needs.items() if flag in flags]
    theirs, *ours = race([baseline, 16], *(["env", f"CLEW_SIMD={it}", *count] for it in kernels))
    for kernel, run in zip(kernels, ours):
        assert run.out == theirs.out
        compare(f"`queens 16 --count --threads 1`, {kernel}", run.seconds, "C", theirs.seconds)

    one, two = race(*([CLEW, "queens", 18, "--count", "--threads", it] for it in (1, 2)), rounds=2)
    assert one.out == two.out
    compare("`queens 18 --count --threads 2`", two.seconds, "one thread", one.seconds)

    loop, recursion = in_process("loop")
    compare("The generic loop on 14 queens, in process", loop, "a recursion", recursion)
    clew, wildmatch, globset = in_process("wildcard")
    for name, seconds in (("wildmatch", wildmatch), ("globset", globset)):
        compare("`*report*2024*.txt` on a million names, in process", clew, name, seconds)

    sizes = [1, *range(4, 1001)]
    slowest, n = max(
        (min(timed(CLEW, "queens", n, "--any") for _ in "12").seconds, n) for n in sizes
    )
    parts = [
        timed(CLEW, "queens", 17, "--count", "--threads", 1, "--shard", f"{part}/64")
        for part in range(64)
    ]
    assert sum(int(part.out) for part in parts) == int(timed(CLEW, "queens", 17, "--count").out)
    times = [part.seconds for part in parts]
    print()
    print(
        f"- `queens N --any`, for every solvable N to 1,000: at most {duration(slowest)} (N={n})."
    )
    spread = max(times) / (sum(times) / 64)
    print(f"- `queens 17 --count` in 64 shards: the largest takes {spread:.2f}× the mean.")
