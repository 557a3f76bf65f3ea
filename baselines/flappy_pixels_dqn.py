"""Double, Dueling, prioritized DQN on Flappy Bird's pixels."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-pixels-dqn",
    env="FlappyBirdPixels-v0",
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=4,
        n_envs=64,
        pool=(3, 6),  # edges are anti-aliased, so a block's mean still tells where they are
        channels=(8,),
        kernels=(2,),
        strides=(2,),
        subtract_background=True,
        net_arch=(64,),
        layer_norm=True,
        learning_rate=8e-4,
        final_learning_rate=1e-4,
        gamma=0.98,
        batch_size=128,
        buffer_size=100_000,
        target_update_interval=4000,
        # A good bird's deaths are rare, so importance weights are left out: they would undo those deaths' priority.
        loss="mse",
        priority_beta=0,
        priority_beta_steps=10**9,
        exploration_steps=40_000,
        exploration_final_eps=0.03,
    ),
    steps=2_000_000,
    selection=Selection(every=50_000, games=48, cap=50, target=49.5),
)

if __name__ == "__main__":
    train_script(SETTINGS)
