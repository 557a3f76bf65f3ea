"""Reading scenario.json: the variables that it uses, and the mistakes in it that stable-retro accepts in silence."""

import math
from collections.abc import Collection, Iterator
from typing import Any

from gym_arcade.retro.integration.validation import INTEGER, Faults, Rule, schema_faults, text, whole

Section = dict[str, Any]
MAX_ACTIONS = 2**16
# The ops that give 0 or 1. Each has the signs of the references for which it is true of a value of 0.
TESTS = {
    "zero": (-1, 0, 1),
    "nonzero": (),
    "positive": (),
    "negative": (),
    "equal": (0,),
    "not-equal": (-1, 1),
    "negative-equal": (0,),
    "less-than": (1,),
    "less-or-equal": (0, 1),
    "greater-than": (-1,),
    "greater-or-equal": (-1, 0),
}
MEASURE = {"measurement": ("absolute", "delta"), "op": (*TESTS, "sign"), "reference": INTEGER}
# Rewards are 32-bit floats.
AMOUNT = Rule("a number below 1e38, without quotes", lambda value: type(value) in (int, float) and abs(value) < 1e38)
AMOUNTS = {"reward": AMOUNT, "penalty": AMOUNT}
FUNCTION = text('the name of a Lua function, such as "lua:my_function"', r"(lua:)?\w+")
SCRIPT = text('a list of Lua files, such as ["script.lua"]', r".*\.lua")
CROP = Rule(
    "four whole numbers: left, top, width and height",
    lambda crop: isinstance(crop, list) and len(crop) == 4 and all(map(whole(0, 2**31).accepts, crop)),
)
ACTIONS = Rule(
    'groups of button lists, such as [[[], ["LEFT"], ["RIGHT"]], [[], ["B"]]]',
    lambda groups: _holds_lists(groups) and all(group and _holds_lists(group) for group in groups),
)


def sections(scenario: Section, players: int | None = None) -> Iterator[tuple[str, Section]]:
    """The rewards of the first `players`, or of all, and every node of the ending, each with its key."""
    yield "reward", scenario.get("reward", {})
    for player, reward in enumerate(scenario.get("rewards", [])[:players]):
        yield f"rewards.{player}", reward
    nodes = [("done", scenario.get("done", {}))]
    for key, node in nodes:
        yield key, node
        nodes += [(f"{key}.nodes.{name}", child) for name, child in node.get("nodes", {}).items()]


def used_variables(scenario: Section) -> list[str]:
    used = {name for _, section in sections(scenario, players=1) for name in section.get("variables", {})}
    return sorted(used.union(scenario.get("watch", [])))


def watched_variables(scenario: Section) -> list[str] | None:
    """The variables that must change before a frame can pay or end anything. None if any frame can."""
    for key, section in sections(scenario, players=1):
        if ("script" in section and "watch" not in scenario) or section.get("time", {}).get("reward"):
            return None
        pays = key.startswith("reward")
        for term in section.get("variables", {}).values():
            of_change = term.get("measurement", "delta" if pays else "absolute") == "delta"
            sign = min(max(term.get("reference", 0), -1), 1)
            if sign in TESTS.get(term.get("op"), ()) if of_change else pays:
                return None
    return used_variables(scenario)


def scenario_faults(scenario: Section, variables: Collection[str], buttons: Collection[str]) -> Faults:
    """Faults of form, or if there are none, faults of meaning."""
    reward = {"variables": dict.fromkeys(variables, MEASURE | AMOUNTS), "time": AMOUNTS, "script": FUNCTION}
    node: Section = {"variables": dict.fromkeys(variables, MEASURE), "condition": ("any", "all")}
    node["nodes"] = {str: node}
    schema: Section = {"reward": reward, "rewards": [reward], "done": node | {"script": FUNCTION}, "actions": ACTIONS}
    schema |= {"crop": CROP, "scripts": [SCRIPT], "watch": [tuple(variables)]}
    for fault in list(schema_faults("", scenario, schema)) or _meaning_faults(scenario, buttons):
        yield f"scenario.json: {fault}"


def _meaning_faults(scenario: Section, buttons: Collection[str]) -> Faults:
    yield from schema_faults("actions", groups := scenario.get("actions", []), [[[tuple(buttons)]]])
    if math.prod(map(len, groups)) > MAX_ACTIONS:
        yield f"actions: the groups combine into more than the limit of {MAX_ACTIONS:,} actions; merge some"
    for key, section in sections(scenario):
        parts = [part for part in ("variables", "nodes", "time") if section.get(part)]
        if "script" in section:
            yield from (f"{key}.{part}: is ignored beside a script; keep one of the two" for part in parts)
            if not scenario.get("scripts"):
                yield f'{key}.script: list the Lua file that defines it under "scripts"'
        elif section.get("condition") == "all" and not parts:
            yield f'{key}.condition: "all" of nothing ends the episode at once; add a variable'
        if section.get("time", {}).get("penalty"):
            yield f'{key}.time.penalty: does nothing; charge for time with a negative "reward"'
        for name, term in section.get("variables", {}).items():
            if "reference" in term and "op" not in term:
                yield f'{key}.variables.{name}.reference: does nothing without an "op", such as "equal"'
            if key.startswith("reward"):
                yield from _pay_faults(f"{key}.variables.{name}", term)


def _pay_faults(key: str, term: Section) -> Faults:
    if "reward" not in term and "penalty" not in term:
        yield f'{key}: pays nothing; give "reward" for its rises or "penalty" for its falls'
    elif term.get("op") in TESTS:
        if term.get("penalty") and not term.get("reward"):
            yield f'{key}.penalty: does nothing, since {term["op"]!r} gives 0 or 1; use a negative "reward"'
    elif term.get("reward", 0) < 0 and "penalty" not in term and term.get("measurement") != "absolute":
        yield (
            f'{key}.reward: multiplies rises only, so a fall pays nothing; write "penalty": {term["reward"]} '
            'to pay for falls, or add "penalty": 0 to charge for rises'
        )


def _holds_lists(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, list) for item in value)
