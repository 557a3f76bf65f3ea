"""Double DQN against Aria of Sorrow's Creaking Skull, with yg-smile/rl_retro's settings.

Without the ROM, add: --env BossArena-v0
"""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="aria-ddqn",
    env="AriaOfSorrow-v0",
    agent=DQNSettings(
        double=True,
        n_envs=1,
        # Three convolutions and a linear layer, small enough for a CPU. They see the screen to its edges.
        channels=(8, 16, 16),
        kernels=(8, 4, 3),
        strides=(8, 2, 1),
        features_dim=128,
        net_arch=(),
        gamma=0.99,
        optimizer="RMSprop",
        learning_rate=1e-4,
        target_update_interval=1000,
        buffer_size=50_000,  # 2.1 GB
        batch_size=32,
        learning_starts=1000,
        replay_ratio=1 / 4,
        exploration_steps=10_000,
        exploration_final_eps=0.05,
    ),
    steps=250_000,
    selection=Selection(every=25_000, games=8),
)

if __name__ == "__main__":
    train_script(SETTINGS)
