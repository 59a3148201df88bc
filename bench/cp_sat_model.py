"""A planning model's rules as CP-SAT's, written with Boolean variables as its manual advises.

It knows only the forms that the planning and streaming benchmarks use.
"""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

COMPARISON = re.compile(r"(?<![*\w])([A-Za-z]\w*) (==|!=|>) ('\w+'|\d+)")
CONDITIONAL = re.compile(r"(test\([^()]*\)) \? (\d+) : 0")
ANY_OF = re.compile(r"(\w+) in (\['[^\]]*\])")
MEMBERSHIP = re.compile(r"(.*) in (\[[\d, ]*\])")


@dataclass
class Formula:
    clauses: list[list[Any]]

    def __and__(self, other: "Formula") -> "Formula":
        return Formula(self.clauses + other.clauses)

    def __or__(self, other: "Formula") -> "Formula":
        return Formula([a + b for a, b in product(self.clauses, other.clauses)])

    def __invert__(self) -> "Formula":
        return Formula([[~literal for literal in way] for way in product(*self.clauses)])

    def literal(self) -> Any:
        [[only]] = self.clauses
        return only


class Translation:
    def __init__(self, path: Path) -> None:
        from ortools.sat.python import cp_model

        parse: Callable[[str], Any] = tomllib.loads if path.suffix == ".toml" else json.loads
        written = parse(path.read_text())["model"]
        self.model = cp_model.CpModel()
        self._domain = cp_model.Domain.from_values
        self._values: dict[str, dict[object, Any]] = {}
        self._above: dict[tuple[str, int], Any] = {}
        self._names: dict[str, Any] = {
            "test": self._test,
            "any_of": lambda name, labels: Formula([[self._values[name][it] for it in labels]]),
            "count": lambda formulas: sum(it.literal() for it in formulas),
            "max": self._greatest,
            "all_different": self._all_different,
            "within": self._within,
        }
        rules = " ".join(rule["require"] for rule in written["rules"])
        compared = {name for name, sign, _ in COMPARISON.findall(rules) if sign != ">"}
        for variable in written["variables"]:
            self._declare(variable, variable["name"] in compared)
        for rule in written["rules"]:
            for part in re.split(r" && (?=count)", rule["require"]):
                self._require(rule | {"require": part})
        if "minimize" in written:
            self.model.minimize(self._evaluate(written["minimize"]))
        elif "maximize" in written:
            self.model.maximize(self._evaluate(written["maximize"]))

    def readable(self, name: str) -> Any:
        """One CP-SAT variable that holds a Boolean's value, or a label's position."""
        if name not in self._values:
            return self._names[name].literal()
        booleans = list(self._values[name].values())
        position = self.model.new_int_var(0, len(booleans) - 1, name)
        self.model.add_map_domain(position, booleans)
        return position

    def _declare(self, variable: dict[str, Any], is_compared: bool) -> None:
        name = variable["name"]
        if variable.get("boolean"):
            self._names[name] = Formula([[self.model.new_bool_var(name)]])
            return
        ends = variable.get("range", {})
        values = variable.get("labels") or range(ends.get("min", 0), ends["max"] + 1)
        if "labels" not in variable and not is_compared:
            self._names[name] = self.model.new_int_var(values[0], values[-1], name)
            return
        booleans = self._values[name] = {it: self.model.new_bool_var("") for it in values}
        self.model.add_exactly_one(booleans.values())
        self._names[name] = booleans if ends == {} else sum(it * booleans[it] for it in values)

    def _evaluate(self, text: str) -> Any:
        text = COMPARISON.sub(r"test('\1', '\2', \3)", text)
        text = ANY_OF.sub(r"any_of('\1', \2)", text)
        text = CONDITIONAL.sub(r"\2 * \1.literal()", text)
        text = MEMBERSHIP.sub(r"within(\1, \2)", text) if text.endswith("]") else text
        text = re.sub(r"!(?!=)", "~", text).replace("||", "|").replace("&&", "&")
        return eval(text, self._names)

    def _require(self, rule: dict[str, str]) -> None:
        required = self._evaluate(rule["require"])
        if "when" in rule:
            required |= ~self._evaluate(rule["when"])
        if isinstance(required, Formula):
            for clause in required.clauses:
                self.model.add_bool_or(clause)
        elif required is not None:
            self.model.add(required)

    def _test(self, name: str, sign: str, value: Any) -> Formula:
        if sign != ">":
            is_value = self._values[name][value]
            return Formula([[is_value if sign == "==" else ~is_value]])
        if (name, value) not in self._above:
            is_above = self._above[name, value] = self.model.new_bool_var("")
            self.model.add(self._names[name] > value).only_enforce_if(is_above)
            self.model.add(self._names[name] <= value).only_enforce_if(~is_above)
        return Formula([[self._above[name, value]]])

    def _greatest(self, parts: list[Any]) -> Any:
        greatest = self.model.new_int_var(0, 10**6, "")
        for part in parts:
            self.model.add(part <= greatest)
        return greatest

    def _all_different(self, variables: list[dict[object, Any]]) -> None:
        for label in variables[0]:
            self.model.add_at_most_one(booleans[label] for booleans in variables)

    def _within(self, total: Any, values: list[int]) -> None:
        self.model.add_linear_expression_in_domain(total, self._domain(values))
