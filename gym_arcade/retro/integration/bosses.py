"""Finding the boss in Aria of Sorrow's entity table, which BossArena shares.

An integration lists its bosses in metadata.json, each with its start state and its update function.
"""

from typing import Any, NamedTuple

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration.states import GBA_STATE_EWRAM

EWRAM = 0x02000000
ENTITY_TABLE = 0x020004E4
ENTITY_SIZE = 0x84
ENTITY_COUNT = 224
HP_OFFSET = 0x34
PLAYER_HP = 0x0201327A
GAME_MODE = 0x02000010
PLAYING = 4


class Boss(NamedTuple):
    name: str
    slot: int
    hp: int

    def placed_in(self, data: dict[str, Any]) -> dict[str, Any]:
        """data.json, with the boss's variables moved to this slot."""
        entity = ENTITY_TABLE + self.slot * ENTITY_SIZE
        moved = {
            "boss_update": {"address": entity, "type": "<u4"},
            "boss_hp": {"address": entity + HP_OFFSET, "type": "<i2"},
        }
        return data | {"info": data["info"] | moved}


def find_boss(state: bytes, name: str, bosses: dict[str, Any]) -> Boss:
    """The living boss in a start state. Body parts share its id, so it is known by its update function."""

    def read(address: int, size: int) -> int:
        start = GBA_STATE_EWRAM + address - EWRAM
        return int.from_bytes(state[start : start + size], "little", signed=True)

    names = {boss["update"]: boss_name for boss_name, boss in bosses.items()}
    for slot in range(ENTITY_COUNT):
        entity = ENTITY_TABLE + slot * ENTITY_SIZE
        if (update := read(entity, 4)) in names and (hp := read(entity + HP_OFFSET, 2)) > 0:
            if read(GAME_MODE, 1) != PLAYING or read(PLAYER_HP, 2) <= 0:
                raise InvalidInput(f"{name} is not in play, or its hero is dead; capture a state during the fight")
            return Boss(names[update], slot, hp)
    raise InvalidInput(f"{name} has no living boss ({' or '.join(bosses)}); capture a state once the fight has begun")
