"""Double, Dueling, prioritized, 3-step DQN on Banana's first-person view, with four colour frames stacked."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="banana-pixels-dqn",
    env="BananaPixels-v1",
    env_kwargs={"frame_stack": 4},  # a banana passes below the view before it is touched
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=3,
        n_envs=64,
        pool=(3, 3),
        subtract_background=True,  # sky and floor fill the frame, and a banana is a few pixels
        kernels=(2, 3),
        strides=(2, 2),
        net_arch=(),
        gamma=0.95,
        final_learning_rate=0.0,
        batch_size=64,
        replay_ratio=1 / 32,
        buffer_size=50_000,  # 1.2 GB
        target_update_interval=2_000,
        exploration_steps=50_000,
        exploration_final_eps=0.02,
    ),
    steps=500_000,
    selection=Selection(every=100_000, games=64),
)

if __name__ == "__main__":
    train_script(SETTINGS)
