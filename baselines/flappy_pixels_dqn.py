"""Double, Dueling, prioritized DQN on two 24×12 pictures of Flappy Bird, with a dense network and `Rewind`."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-pixels-dqn",
    env="FlappyBirdPixels-v0",
    # Edges are anti-aliased, so a pixel's shade still tells where they are.
    env_kwargs={"screen_size": [24, 12], "frame_stack": 2},
    wrappers=("Rewind",),
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=12,  # a fatal flap can come long before the death
        n_envs=512,
        channels=(),
        kernels=(),
        strides=(),
        features_dim=64,
        subtract_background=True,
        layer_norm=True,
        learning_rate=1e-3,
        final_learning_rate=0.0,
        gamma=0.98,
        replay_ratio=1 / 256,
        buffer_size=2_000_000,  # 0.7 GB
        target_update_interval=16_000,
        # A good bird's deaths are rare, so importance weights are left out: they would undo those deaths' priority.
        loss="mse",
        priority_beta=0,
        priority_beta_steps=10**9,
        exploration_initial_eps=0.1,
        exploration_steps=1_500_000,
        exploration_final_eps=0.002,
    ),
    steps=21_000_000,
    selection=Selection(every=1_000_000, games=256, cap=60, target=59.9),
)

if __name__ == "__main__":
    train_script(SETTINGS)
