"""Dueling, 6-step DQN on Banana's first-person view, with four 12×12 colour frames stacked."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="banana-pixels-dqn",
    env="BananaPixels-v1",
    env_kwargs={
        "screen_size": [12, 12],  # edges are anti-aliased, so a far banana still tints its pixel
        "frame_stack": 4,  # a banana passes below the view before it is touched
    },
    agent=DQNSettings(
        dueling=True,
        n_steps=6,
        n_envs=256,
        subtract_background=True,  # sky and floor fill the frame, and a banana is a few pixels
        channels=(16,),
        kernels=(2,),
        strides=(2,),
        features_dim=96,
        net_arch=(64,),
        layer_norm=True,
        gamma=0.96,
        learning_rate=2e-3,
        final_learning_rate=0.0,
        replay_ratio=1 / 400,
        target_update_interval=8_000,
        exploration_steps=50_000,
        exploration_probabilities=(0.6, 0.06, 0.17, 0.17),  # mostly forward, since equal chances get nowhere
    ),
    steps=10_000_000,
    selection=Selection(every=2_500_000, games=256),
)

if __name__ == "__main__":
    train_script(SETTINGS)
