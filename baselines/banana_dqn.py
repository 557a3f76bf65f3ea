"""Double, Dueling, prioritized, 3-step DQN on Banana's rays, with the last six observations stacked."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="banana-dqn",
    env="Banana-v0",
    env_kwargs={"frame_stack": 6},  # seven rays see little, so it pays to remember them
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=3,
        n_envs=128,
        net_arch=(128, 128),
        layer_norm=True,
        gamma=0.97,
        learning_rate=2e-3,
        final_learning_rate=0.0,
        buffer_size=1_000_000,
        target_update_interval=2_000,
        exploration_steps=50_000,
        exploration_final_eps=0.003,
        priority_alpha=0.4,
    ),
    steps=4_000_000,  # the learning rate follows, so --steps 130000 is a whole run too
    selection=Selection(every=250_000, games=256),
)

if __name__ == "__main__":
    train_script(SETTINGS)
