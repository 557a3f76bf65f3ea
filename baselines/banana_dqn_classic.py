"""The plain DQN of Udacity's course on Banana, for 2,000 episodes."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="banana-dqn-classic",
    env="Banana-v0",
    agent=DQNSettings(
        n_envs=4,  # the course plays one game; four make the same number of updates in half the time
        learning_rate=5e-4,
        batch_size=64,
        buffer_size=100_000,
        learning_starts=64,
        replay_ratio=1 / 4,
        target_update_interval=4,
        tau=1e-3,
        exploration_decay=0.995,
        loss="mse",
    ),
    steps=600_000,  # 2,000 episodes of 300 steps
    selection=Selection(every=50_000, games=100),
)

if __name__ == "__main__":
    train_script(SETTINGS)
