"""Stock PPO on Flappy Bird's six features."""

from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-ppo",
    env="FlappyBirdFeatures-v0",
    agent=PPOSettings(
        n_envs=256,
        n_steps=32,
        n_epochs=3,
        batch_size=1024,
        net_arch=(48, 48),
        activation_fn="ReLU",
        standardize=True,
        learning_rate=3e-3,
        final_learning_rate=0,
        gamma=0.97,
        ent_coef=0.05,  # with much less, some seeds stop flapping for good
    ),
    steps=2_500_000,
    selection=Selection(every=200_000, games=512, cap=50, target=50),
)

if __name__ == "__main__":
    train_script(SETTINGS)
