"""Reward and done, as stable-retro computes them from the scenario, but only on frames where they can change."""

import json
import math
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import stable_retro
from gym_arcade.retro.integration.loading import LoadedGame
from gym_arcade.retro.integration.scenario import sections, watched_variables
from gym_arcade.retro.process.emulator import Emulator

Progress = tuple[list[list[int]], list[int] | None]

# stable-retro ignores a script that does not load, and crashes on an error that is no string. So this loads them.
LOADER = """
local loaded, failure = pcall(function()
  for index = 0, %d - 1 do dofile([==[%s/]==] .. index .. ".lua") end
end)
local problem = not loaded and tostring(failure)
for _, name in ipairs({%s}) do
  local original = _G[name]
  problem = problem or type(original) ~= "function" and "no script defines the function " .. name
  _G[name] = function()
    if problem then error(problem, 0) end
    local ran, result = pcall(original)
    if not ran then error(tostring(result), 0) end
    return result
  end
end
"""


class ScenarioEvaluator:
    """Follows one episode, from the emulator's present frame."""

    def __init__(self, game: LoadedGame, emulator: Emulator) -> None:
        scenario, variables = game.scenario, game.data["info"]
        self._game, self._emulator, self._scripts = game, emulator, [name for name, _ in game.scripts]
        self._functions = [section["script"] for _, section in sections(scenario, players=1) if "script" in section]
        watched = watched_variables(scenario)
        if missing := set(watched or []) - set(variables):
            raise InvalidInput(f"data.json has no variable {min(missing)!r}, which scenario.json uses; add it")
        self._every_frame, self._names = watched is None, watched or []
        self._places = [(variables[name]["address"], variables[name]["type"]) for name in self._names]
        self._start()

    def _start(self) -> None:
        scenario = self._game.scenario
        self._memory = self._rules = stable_retro.data.GameData()
        self._emulator.attach(self._memory)
        # `update_ram` copies all of memory, which takes five frames' time. Scripts that read nothing but the variables
        # that they watch are handed those, and see no memory to copy.
        if "watch" in scenario and all("script" in scenario.get(part, {}) for part in ("reward", "done")):
            self._rules = stable_retro.data.GameData()
        self._load(self._game)
        self._extract = self._memory.memory.extract
        self._update()
        self._seen = [[self._extract(*place) for place in self._places]]
        # stable-retro never ends an episode at its reset; the first step evaluates again.
        self._values = None if self._rules.is_done() else self._seen[0]

    def _load(self, game: LoadedGame) -> None:
        """stable-retro reads only files, so it is given clean copies."""
        with tempfile.TemporaryDirectory(prefix="gym-arcade-") as name:
            data, scenario = Path(name, "data.json"), Path(name, "scenario.json")
            for index, (_, source) in enumerate(game.scripts):
                Path(name, f"{index}.lua").write_bytes(source)
            functions = ", ".join(json.dumps(script.removeprefix("lua:")) for script in self._functions)
            Path(name, "loader.lua").write_bytes(os.fsencode(LOADER % (len(game.scripts), name, functions)))
            data.write_text(json.dumps({"info": game.data["info"]}))
            scenario.write_text(json.dumps(game.scenario | {"scripts": ["loader.lua"] if game.scripts else []}))
            # There is one Lua interpreter, and it serves whichever of these loads last.
            loaded = self._memory.load(str(data), str(scenario))
            if self._rules is not self._memory:
                loaded &= self._rules.load(None, str(scenario))
            if not loaded:
                raise InvalidInput(f"stable-retro cannot read {game.name}; run `gym-arcade retro check` on it")

    def evaluate(self) -> tuple[float, bool]:
        """The reward of the frame that has just run, and whether it ended the episode."""
        values = [self._extract(*place) for place in self._places]
        if values == self._values and not self._every_frame:
            return 0.0, False
        self._values = values
        if self._functions and not self._every_frame:
            self._seen.append(values)
        self._update()
        if not math.isfinite(reward := self._rules.current_reward()):
            raise InvalidInput(f"scenario.json: reward: came to {reward}; look for a division by zero or a huge amount")
        return reward, self._rules.is_done()

    def progress(self) -> Progress:
        """Lua's own variables cannot be read, but they follow from the values that the scripts have seen."""
        if self._functions and self._every_frame:
            raise InvalidInput(
                "a snapshot cannot hold the variables of Lua that runs on every frame; "
                'list all that the scripts read under "watch" in scenario.json'
            )
        return self._seen.copy(), self._values

    def restore(self, state: bytes, progress: Progress) -> None:
        """Load a state, and stand as at the moment when it was taken."""
        seen, values = progress
        if self._functions and seen != self._seen:
            for index, row in enumerate(seen):
                for place, value in zip(self._places, row, strict=True):
                    self._memory.memory.assign(*place, value)
                (self._update if index else self._start)()
            self._seen = seen.copy()
        self._emulator.restore(state)
        if not self._functions and (self._every_frame or values is None or values != self._values):
            self._update()  # Changes are measured from the last update.
        self._values = values

    def _update(self) -> None:
        if self._rules is not self._memory:
            for name in self._names:
                self._rules.set_value(name, self._memory.lookup_value(name))
        try:
            self._rules.update_ram()
        except (RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())
            cause = re.sub(r"\S*arcade-\w+/(\d+)\.lua", lambda found: self._scripts[int(found[1])], cause)
            raise InvalidInput(f"scenario.json: scripts: {cause}; fix the Lua, or the names it uses") from None

    def variables(self) -> dict[str, Any]:
        """data.json's variables, and any that the scripts set."""
        try:
            values = self._memory.lookup_all()
            return values if self._rules is self._memory else self._rules.lookup_all() | values
        except UnicodeDecodeError:
            raise InvalidInput("scenario.json: scripts: a variable's name is not UTF-8; save them as UTF-8") from None
