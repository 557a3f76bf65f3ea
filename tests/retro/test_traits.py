import gymnasium
import pytest
from gymnasium.envs.registration import load_env_creator

from gym_arcade.traits import declared_by, frame_rate, traits_of
from tests.retro.games import make, make_vec


@pytest.mark.parametrize(
    ("name", "game", "win_key"),
    [("AriaOfSorrow-v0", "Boss fight", "won"), ("BossArena-v0", "Boss fight", "won"), ("RetroGame-v0", None, None)],
)
def test_traits_are_known_without_starting_an_emulator(name, game, win_key):
    spec = gymnasium.spec(f"gym_arcade/{name}")
    for entry_point in (spec.entry_point, spec.vector_entry_point):
        traits = declared_by(load_env_creator(entry_point))
        assert (traits.game, traits.win_key, traits.costs_process, traits.copies) == (game, win_key, True, 4)


def test_a_fights_gauges_are_in_info_and_up_is_its_idle_action():
    with make() as env, make_vec(1) as envs:
        traits, info = traits_of(env), env.reset()[1]
        assert traits == traits_of(envs)
    assert {label: info[key] for label, key in traits.gauges} == {"hero": 100, "boss": 240}
    keys = dict(zip(traits.action_names, traits.keys, strict=True))
    assert (keys["up"], keys["left"], keys["up + attack"]) == ((), ("left",), ("up", *keys["attack"]))


@pytest.mark.parametrize("keywords", [{}, {"name": "RetroGame-v0", "game": "Airstriker"}], ids=["arena", "genesis"])
def test_gymnasiums_play_turns_keys_into_actions(keywords):
    pygame = pytest.importorskip("pygame")
    from gymnasium.utils.play import play

    def press_and_then_quit(before, after, action, *rest):
        taken.append(action)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE if action else pygame.K_LEFT))

    taken = []
    with make(render_mode="rgb_array", **keywords) as env:
        play(env, callback=press_and_then_quit)
    assert env.unwrapped.action_buttons[taken[-1]] == ("LEFT",)
    assert frame_rate(env) == pytest.approx(59.92 / 2 if keywords else 59.7275 / 2, abs=0.01)


def test_a_variable_called_score_is_not_taken_for_the_score():
    with make("RetroGame-v0", game="Airstriker") as env:
        traits = traits_of(env)
        assert "score" in env.reset()[1] and traits.score_key is None
        key_of = {button: key for key, button in traits.buttons}
        assert traits.keys == tuple(tuple(map(key_of.get, held)) for held in env.unwrapped.action_buttons)
    assert (traits.game, traits.action_names[0], traits.keys[0]) == ("Airstriker-Genesis-v0", "nothing", ())
