"""The tuned kernels, beside an earlier build of Clew."""

from harness import CASES, CLEW, RELEASE, Bench, Command, cases, compare, header, race, timed

EARLIER = "the first release"


def section(bench: Bench) -> None:
    if not bench.earlier:
        print("Left out: it needs --earlier. See docs/performance.md.")
        return
    earlier = bench.earlier
    header("Work", "Clew", "Beside", "Result")

    def count(work: str, arguments: Command, kernel: str = "", rounds: int = 5) -> None:
        flags = [*arguments, "--count", "--threads", 1]
        builds = (["env", f"CLEW_SIMD={kernel}", it, *flags] for it in (earlier / "clew", CLEW))
        theirs, ours = race(*builds, rounds=rounds)
        assert ours.out == theirs.out
        compare(work, ours.seconds, EARLIER, theirs.seconds)

    # Releases cut their shards differently, so the whole boards are counted.
    for n in (18, 19):
        for kernel in ("", "avx2"):
            work = f"Count {n} queens, {kernel or 'each with its best kernel'}"
            count(work, ["queens", n], kernel, rounds=2 if n == 18 else 1)
    for name in ("pentomino_6x10", "grid3colour_5"):
        count(f"Count `{name}`", ["cover", CASES / f"exact-cover/{name}.dlx"])

    if index := bench.outside("cases/knapsack/index.csv"):
        times = {}
        for case in cases(index):
            if not case["class"].startswith("jooken"):
                arguments = ["knapsack", index.parent / case["file"], case["capacity"]]
                runs = (timed(it / "clew-bench", *arguments) for it in (RELEASE, earlier))
                times[case["file"]] = [float(run.out.split()[0]) for run in runs]
        ours, theirs = map(sum, zip(*times.values()))
        compare(f"The {len(times)} classic knapsacks", ours, EARLIER, theirs)
        for name in sorted(times.keys() & {f"knapPI_{it}_10000_1000_1.csv" for it in (1, 2)}):
            compare(f"`{name.removesuffix('.csv')}`", times[name][0], EARLIER, times[name][1])
