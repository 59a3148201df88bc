"""Problems for the Python clients' tests, with answers that owe nothing to Clew."""

QUEENS = {8: 92, 12: 14200, 13: 73712, 14: 365596, 15: 2279184, 16: 14772512, 17: 95815104}


def queens(n):
    return {"queens": {"n": n}}


def boards(solutions):
    return [tuple(solution.queens.columns) for solution in solutions]


def assert_each_once(found, n):
    assert len(found) == len(set(found)) == QUEENS[n]


def golomb(marks, sense="minimize"):
    """The shortest ruler whose distances all differ is 34 long with 8 marks, and 44 with 9."""
    names = [f"m{i}" for i in range(marks)]
    distances = [f"{b} - {a}" for i, a in enumerate(names) for b in names[i + 1 :]]
    rules = [f"{a} < {b}" for a, b in zip(names, names[1:])]
    rules += ["m0 == 0", f"all_different([{', '.join(distances)}])"]
    return {
        "model": {
            "variables": [{"name": name, "range": {"max": marks**2}} for name in names],
            "rules": [{"require": rule} for rule in rules],
            sense: names[-1] if sense == "minimize" else f"-{names[-1]}",
        }
    }


def one_long_step():
    """It is counted by meeting in the middle, which no cursor can divide."""
    items = [{"weight": 7**i % 1_000_000_007} for i in range(20, 62)]
    return {"knapsack": {"capacity": 10**10, "items": items}}


def flatzinc(source):
    return {"flatzinc": {"source": source}}


def highest_unbounded():
    return flatzinc("var int: x :: output_var; solve maximize x;")


def cut_off_by_the_range(solutions):
    """It has this many solutions within the range of exact arithmetic, and more beyond it."""
    least = 2**61 - solutions + 1
    return flatzinc(f"var int: x :: output_var; constraint int_le({least}, x); solve satisfy;")


def implications(pairs):
    """In each pair `a` needs `b`, which leaves 3 of its 4 assignments."""
    names = [f"{letter}{i}" for i in range(pairs) for letter in "ab"]
    return {
        "variables": [{"name": name, "boolean": True} for name in names],
        "rules": [{"when": f"a{i}", "require": f"b{i}"} for i in range(pairs)],
    }
