"""PQN on Banana's rays, with the last six observations stacked."""

from gym_arcade.agents.settings import PQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="banana-pqn",
    env="Banana-v0",
    env_kwargs={"frame_stack": 6},  # seven rays see little, so it pays to remember them
    agent=PQNSettings(
        n_envs=256,
        n_steps=32,
        n_epochs=1,
        batch_size=512,
        net_arch=(128, 64),
        learning_rate=7e-3,
        final_learning_rate=0,
        gamma=0.97,
        gae_lambda=0.7,
        exploration_steps=200_000,
        exploration_final_eps=0.01,
    ),
    steps=10_500_000,
    selection=Selection(every=2_100_000, games=256),
)

if __name__ == "__main__":
    train_script(SETTINGS)
