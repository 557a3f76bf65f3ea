"""Opening a window on a mode."""

from gym_arcade.engine.window import has_display
from gym_arcade.errors import ArcadeError
from gym_arcade.ui.messages import Heading
from gym_arcade.ui.modes.mode import Opening, run_mode
from gym_arcade.ui.processes import child_process


def require_display(instead: str = "") -> None:
    if not has_display():
        raise ArcadeError(
            f"there is no display for a window; {instead}save a clip with: gym-arcade record AGENT --out clip.gif"
        )


def present(opening: Opening, heading: Heading) -> None:
    """Show a window until the user closes it."""
    require_display()
    from gym_arcade.ui.screen.window import GameWindow  # importing it starts SDL

    with child_process(run_mode, opening) as mode:
        GameWindow(mode, heading).run()
