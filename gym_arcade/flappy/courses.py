"""The courses, and the rules record that a course and a screen make."""

from typing import Any

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.flappy.rules import PIPE_WIDTH, Rules

SCREEN = (288, 512)

# What each course changes.
COURSES: dict[str, dict[str, float]] = {
    "standard": {},
    "wide": {"highest_gap_top": 80, "gap_top_step": 1, "gap_top_choices": 142},
    # At a changing speed, a fixed return point would let the pipes bunch until no bird could pass.
    "rush": {"speed_gain": 0.02, "course_spacing": 150.0},
}


def course_rules(course: str, screen: tuple[int, int] = SCREEN, **others: Any) -> np.ndarray:
    """The rules for a course on a (width, height) screen, with no parameters yet."""
    width, height = screen
    standard = {
        "width": width,
        "height": height,
        "ground": height * 0.79,
        "bird_x": int(width * 0.2),
        "highest_gap_top": int(height * 0.79 * 0.2) + 20,
        "gap_top_step": 10,
        "gap_top_choices": 8,
        "return_x": width + PIPE_WIDTH + width * 0.2,
        "course_by_episode": True,
    }
    return Rules.of(**standard | COURSES[checks.choice("course", course, COURSES)] | others)
