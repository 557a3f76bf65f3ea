"""aria-ddqn with ten bootstrapped heads.

Without the ROM, add: --env BossArena-v0
"""

from dataclasses import replace

from gym_arcade.baselines.aria_ddqn import SETTINGS as DDQN

from gym_arcade.cli.train import train_script

SETTINGS = replace(
    DDQN,
    name="aria-bootstrapped",
    agent=replace(DDQN.agent, n_heads=10, mask_probability=0.4, head_arch=(32,)),
)

if __name__ == "__main__":
    train_script(SETTINGS)
