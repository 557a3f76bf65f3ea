"""Double, Dueling, prioritized DQN on Flappy Bird's six features."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-dqn",
    env="FlappyBirdFeatures-v0",
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=4,
        n_envs=128,
        standardize=True,
        learning_rate=1.5e-3,
        gamma=0.98,
        replay_ratio=1 / 64,
        buffer_size=100_000,
        target_update_interval=4000,
        # A good bird's deaths are rare, so importance weights are left out: they would undo those deaths' priority.
        loss="mse",
        priority_beta=0,
        priority_beta_steps=10**9,
        exploration_steps=50_000,
        exploration_final_eps=0.05,
        exploration_probabilities=(0.92, 0.08),  # flapping half the time never passes a pipe
    ),
    steps=2_000_000,
    seconds=115,
    selection=Selection(every=25_000, games=400, cap=50, target=50),
)

if __name__ == "__main__":
    train_script(SETTINGS)
