import gymnasium
import pytest

import gym_arcade  # noqa: F401


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Like `gymnasium.make`, or `make_vec` if `num_envs` is given, for a build. It closes what it made."""
    made = []
    monkeypatch.chdir(tmp_path)  # A player opened with the wrong id may write its log into the working directory.

    def make(env_id, build, **keywords):
        maker = gymnasium.make_vec if "num_envs" in keywords else gymnasium.make
        made.append(maker(f"gym_arcade/{env_id}", file_name=build.path, **keywords))
        return made[-1]

    yield make
    for env in made:
        env.close()
