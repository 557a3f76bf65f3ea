import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from gym_arcade.errors import InvalidInput
from gym_arcade.unity.player import PlayerError
from tests.unity.stand_ins import MLAGENTS_PLAYER, Build

pytest.importorskip("mlagents_envs", reason="mlagents-envs has a virtual environment of its own")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mlagents_envs")

ID = "MLAgents-v0"
LENGTHS = [3, 4, 7]
NUMBER, EPISODE, STEP, ACTION = 0, 1, 2, 4


def episodes_of(envs, mode, steps=60):
    """Play as the mode asks. Give each whole episode's final observation, return and truncation."""
    random, returns, episodes = np.random.default_rng(0), np.zeros(envs.num_envs), []
    observations, infos = envs.reset()
    acting, restarting = infos["acting"], np.zeros(envs.num_envs, bool)
    chosen = np.zeros(envs.num_envs)
    for _ in range(steps):
        actions = random.integers(1, 3, envs.num_envs)
        chosen = np.where(restarting, 0, np.where(acting, actions, chosen))
        observations, rewards, terminated, truncated, infos = envs.step(actions)
        assert observations in envs.observation_space
        assert not (rewards[restarting].any() or (terminated | truncated)[restarting].any())
        acting, ended, returns = infos["acting"], terminated | truncated, returns + rewards
        for i in acting.nonzero()[0]:
            seen = infos["final_obs"][i] if ended[i] and mode is AutoresetMode.SAME_STEP else observations[i]
            assert seen[STEP] == 0 or seen[ACTION] == chosen[i]
            if ended[i]:
                episodes.append((seen, returns[i], truncated[i]))
        returns[ended] = 0
        if mode is AutoresetMode.NEXT_STEP:
            restarting = ended
            continue
        if mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(ResetNeeded):
                envs.step(actions)
            before, (observations, _) = observations, envs.reset(options={"reset_mask": ended})
            assert np.array_equal(before[~ended], observations[~ended])
        assert not observations[ended, STEP].any()
    return episodes


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options", [{}, {"apart": True, "new_ids": True}, {"absent": 2}, {"turns": 2}], ids=lambda options: str([*options])
)
def test_every_agent_gets_its_own_actions_rewards_and_endings(opened, tmp_path, mode, options):
    build = Build(tmp_path, MLAGENTS_PLAYER, lengths=LENGTHS, **options)
    envs = opened(ID, build, num_envs=1, autoreset_mode=mode, agents=3 if "turns" in options else None)
    assert envs.num_envs == 3
    episodes = episodes_of(envs, mode)
    for final, total, truncated in episodes:
        assert final[STEP] == total == LENGTHS[int(final[NUMBER])]
        assert truncated == final[EPISODE] % 2
    for number in range(3):
        seen = [final[EPISODE] for final, _, _ in episodes if final[NUMBER] == number]
        assert seen == list(range(max(3, len(seen))))


@pytest.mark.parametrize(("mode", "limit"), [(AutoresetMode.NEXT_STEP, None), (AutoresetMode.SAME_STEP, 2)])
def test_players_of_one_agent_match_gymnasiums_vector_env(opened, tmp_path, mode, limit):
    build = Build(tmp_path, MLAGENTS_PLAYER, lengths=[3], apart=True)
    ours = opened(ID, build, num_envs=2, max_episode_steps=limit, autoreset_mode=mode)
    stock = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    theirs = opened(ID, build, num_envs=2, max_episode_steps=limit, **stock)
    assert np.array_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    for step in range(12):
        (*our, our_infos), (*their, their_infos) = ours.step([step % 3, 2]), theirs.step([step % 3, 2])
        assert data_equivalence(tuple(our), tuple(their))
        assert data_equivalence(our_infos.get("final_obs"), their_infos.get("final_obs"))


def test_mixed_actions_and_images_in_several_players(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER, lengths=[1, 2], continuous=1, sensors=["png_first"])
    envs = opened(ID, build, num_envs=4, autoreset_mode="SAME_STEP")
    envs.reset()
    actions = {"continuous": [[0.25], [0.5], [0.75], [1]], "discrete": [0, 1, 2, 0]}
    observations, _, terminated, _, infos = envs.step(actions)
    assert observations in envs.observation_space
    assert terminated.tolist() == [True, False, True, False]
    assert observations["vector"][1::2, ACTION:].tolist() == [[0.5, 1], [1, 0]]
    assert infos["final_obs"][2]["vector"][ACTION:].tolist() == [0.75, 2]
    assert infos["action_mask"].tolist() == [[1, 0, 1]] * 4
    assert len(build.survivors()) == 2
    envs.close()
    assert not build.survivors()


def test_a_time_limit_truncates_the_whole_scene(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER, lengths=[4, 9, 9])
    envs = opened(ID, build, num_envs=3, max_episode_steps=4, autoreset_mode="SAME_STEP")
    envs.reset()
    observations, rewards, terminated, truncated, infos = [envs.step([0, 0, 0]) for _ in range(4)][-1]
    assert (terminated.tolist(), truncated.tolist()) == ([True, False, False], [False, True, True])
    assert [final[STEP] for final in infos["final_obs"]] == [4, 4, 4]
    assert (observations[:, STEP].tolist(), rewards.tolist()) == ([0, 0, 0], [1, 1, 1])


def test_mistakes_about_the_agents(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER, lengths=LENGTHS)
    with pytest.raises(InvalidInput, match=r"3 agents; open it with gymnasium\.make_vec"):
        opened(ID, build)
    with pytest.raises(InvalidInput, match="multiple of 3"):
        opened(ID, build, num_envs=4)
    with pytest.raises(PlayerError, match="more agents than the 2 expected"):
        opened(ID, build, num_envs=1, agents=2).reset()
    assert not build.survivors()
    envs = opened(ID, build, num_envs=3)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0, 0])
    envs.reset()
    with pytest.raises(InvalidInput, match="share one scene"):
        envs.reset(options={"reset_mask": np.array([True, False, False])})
    with pytest.raises(InvalidInput, match="shape"):
        envs.step([0, 0])
    assert envs.step([0, 0, 0])[0][:, STEP].tolist() == [1, 1, 1]
