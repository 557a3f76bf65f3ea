"""The mistakes in scenario.json that stable-retro accepts in silence, each named by its key."""

import math
import re
from collections.abc import Collection
from typing import Any

from gym_arcade.retro.integration.validation import Faults, choice_faults, is_whole, object_faults, suggestion

MAX_ACTIONS = 2**16
LARGEST_AMOUNT = 1e38  # Rewards are 32-bit floats.
TESTS = ("zero", "nonzero", "positive", "negative")
COMPARISONS = (
    *("equal", "not-equal", "negative-equal"),
    *("less-than", "less-or-equal", "greater-than", "greater-or-equal"),
)
SCENARIO_KEYS = ("reward", "rewards", "done", "actions", "crop", "scripts", "watch")
MEASURE_KEYS = ("measurement", "op", "reference")


def scenario_faults(scenario: dict[str, Any], variables: Collection[str], buttons: Collection[str]) -> Faults:
    for fault in _scenario(scenario, variables, buttons):
        yield f"scenario.json: {fault}"


def _scenario(scenario: dict[str, Any], variables: Collection[str], buttons: Collection[str]) -> Faults:
    for key in scenario:
        yield from choice_faults(key, key, SCENARIO_KEYS)
    scripts, rewards = scenario.get("scripts", []), scenario.get("rewards", [])
    if not _is_list(scripts, str) or not all(name.endswith(".lua") for name in scripts):
        yield 'scripts: must be a list of Lua files, such as ["script.lua"]'
    if _is_list(rewards, dict):
        for player, reward in enumerate(rewards):
            yield from _reward(f"rewards.{player}", reward, variables, bool(scripts))
    else:
        yield "rewards: must be a list, with a reward for each player"
    yield from _reward("reward", scenario.get("reward", {}), variables, bool(scripts))
    yield from _done("done", scenario.get("done", {}), variables, bool(scripts))
    if _is_list(watch := scenario.get("watch", []), str):
        for name in watch:
            yield from _variable("watch", name, variables)
    else:
        yield "watch: must be a list of variables' names"
    crop = scenario.get("crop", [0] * 4)
    if not (
        isinstance(crop, list) and len(crop) == 4 and all(is_whole(number, 0) and number < 2**31 for number in crop)
    ):
        yield "crop: must be four whole numbers: left, top, width and height"
    groups = scenario.get("actions", [])
    if _is_list(groups, list) and all(group and _is_list(group, list) for group in groups):
        for button in (button for group in groups for combination in group for button in combination):
            yield from choice_faults("actions", button, buttons)
        if math.prod(map(len, groups)) > MAX_ACTIONS:
            yield f"actions: the groups combine into more than the limit of {MAX_ACTIONS:,} actions; merge some"
    else:
        yield 'actions: must be groups of button lists, such as [[[], ["LEFT"], ["RIGHT"]], [[], ["B"]]]'


def _reward(key: str, reward: Any, variables: Collection[str], has_scripts: bool) -> Faults:
    yield from object_faults(key, reward, ("variables", "time", "script"))
    if not isinstance(reward, dict):
        return
    yield from _script(key, reward, has_scripts)
    yield from object_faults(f"{key}.time", time := reward.get("time", {}), ("reward", "penalty"))
    if isinstance(time, dict):
        yield from _amounts(f"{key}.time", time)
        if time.get("penalty"):
            yield f'{key}.time.penalty: does nothing; charge for time with a negative "reward"'
    yield from _terms(key, reward, variables, (*MEASURE_KEYS, "reward", "penalty"))
    for name, term in _members(reward, "variables"):
        where = f"{key}.variables.{name}"
        if amounts := list(_amounts(where, term)):
            yield from amounts
        elif "reward" not in term and "penalty" not in term:
            yield f'{where}: pays nothing; give "reward" for its rises or "penalty" for its falls'
        elif term.get("op") in (*TESTS, *COMPARISONS):
            if term.get("penalty") and not term.get("reward"):
                yield f'{where}.penalty: does nothing, since {term["op"]!r} gives 0 or 1; use a negative "reward"'
        elif term.get("reward", 0) < 0 and "penalty" not in term and term.get("measurement") != "absolute":
            yield (
                f'{where}.reward: multiplies rises only, so a fall pays nothing; write "penalty": {term["reward"]} '
                'to pay for falls, or add "penalty": 0 to charge for rises'
            )


def _done(key: str, node: Any, variables: Collection[str], has_scripts: bool) -> Faults:
    yield from object_faults(key, node, ("variables", "nodes", "condition", *(["script"] if key == "done" else [])))
    if not isinstance(node, dict):
        return
    yield from _script(key, node, has_scripts)
    yield from choice_faults(f"{key}.condition", node.get("condition", "any"), ("any", "all"))
    if node.get("condition") == "all" and not any(node.get(part) for part in ("variables", "nodes", "script")):
        yield f'{key}.condition: "all" of nothing ends the episode at once; add a variable'
    yield from _terms(key, node, variables, MEASURE_KEYS)
    if isinstance(nodes := node.get("nodes", {}), dict):
        for name, child in nodes.items():
            yield from _done(f"{key}.nodes.{name}", child, variables, has_scripts)
    else:
        yield f"{key}.nodes: must be an object, in braces"


def _terms(key: str, section: dict[str, Any], variables: Collection[str], allowed: Collection[str]) -> Faults:
    if not isinstance(terms := section.get("variables", {}), dict):
        yield f"{key}.variables: must be an object, in braces"
        return
    for name, term in terms.items():
        where = f"{key}.variables.{name}"
        yield from _variable(where, name, variables)
        yield from object_faults(where, term, allowed)
        if isinstance(term, dict):
            yield from choice_faults(f"{where}.op", term.get("op", "sign"), (*TESTS, *COMPARISONS, "sign"))
            yield from choice_faults(f"{where}.measurement", term.get("measurement", "delta"), ("absolute", "delta"))
            if not is_whole(term.get("reference", 0), -(2**63)):
                yield f"{where}.reference: must be a whole number, with no quotes or point"
            elif "reference" in term and "op" not in term:
                yield f'{where}.reference: does nothing without an "op", such as "equal"'


def _script(key: str, section: dict[str, Any], has_scripts: bool) -> Faults:
    if "script" not in section:
        return
    if not re.fullmatch(r"(lua:)?\w+", str(section["script"])) or not isinstance(section["script"], str):
        yield f'{key}.script: must name a Lua function, such as "lua:my_function"'
    if not has_scripts:
        yield f'{key}.script: list the Lua file that defines it under "scripts"'
    for ignored in ("variables", "nodes", "time"):
        if section.get(ignored):
            yield f"{key}.{ignored}: is ignored beside a script; keep one of the two"


def _amounts(key: str, term: dict[str, Any]) -> Faults:
    for name in ("reward", "penalty"):
        if type(amount := term.get(name, 0)) not in (int, float) or not abs(amount) < LARGEST_AMOUNT:
            yield f"{key}.{name}: must be a number below {LARGEST_AMOUNT:g}, without quotes"


def _variable(key: str, name: str, variables: Collection[str]) -> Faults:
    if name not in variables:
        yield f"{key}: data.json has no variable {name!r}; {suggestion(name, variables)}"


def _members(section: dict[str, Any], key: str) -> list[tuple[str, dict[str, Any]]]:
    members = section.get(key)
    return [pair for pair in members.items() if isinstance(pair[1], dict)] if isinstance(members, dict) else []


def _is_list(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
