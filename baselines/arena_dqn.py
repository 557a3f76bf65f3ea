"""Double, Dueling, prioritized, 3-step DQN on BossArena, from small frames."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="arena-dqn",
    env="BossArena-v0",
    # Without a price on damage, trading blows pays nearly as well as winning.
    env_kwargs={"frame_skip": 4, "screen_size": [40, 60], "damage_penalty": 1},
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=3,
        n_envs=4,
        subtract_background=True,
        kernels=(4, 3),
        strides=(2, 2),
        net_arch=(),
        layer_norm=True,
        gamma=0.9,
        learning_rate=1e-3,
        final_learning_rate=1e-4,
        batch_size=64,
        replay_ratio=1 / 16,
        buffer_size=50_000,
        learning_starts=2000,
        target_update_interval=1000,
        exploration_steps=20_000,
        exploration_final_eps=0.03,
    ),
    steps=300_000,
    selection=Selection(every=15_000, games=20, target=225),
)

if __name__ == "__main__":
    train_script(SETTINGS)
