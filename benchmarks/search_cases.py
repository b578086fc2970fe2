"""Tasks on which Stable-Baselines3's defaults fall short of the RL Zoo's tuned settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """`tuned` follows the RL Zoo as far as `--set` can, on top of `baseline`."""

    environment: str
    steps: int
    baseline: str
    tuned: str


CASES = {
    "pendulum": Case(
        "Pendulum-v1",
        100_000,
        "",
        "n_envs=4 n_steps=1024 gamma=0.9 learning_rate=1e-3 use_sde=true sde_sample_freq=4",
    ),
    "cartpole-dqn": Case(
        "CartPole-v1",
        50_000,
        "algo=dqn",
        "learning_rate=2.3e-3 batch_size=64 buffer_size=100000 learning_starts=1000 "
        "target_update_interval=10 train_freq=256 gradient_steps=128 exploration_fraction=0.16 "
        "exploration_final_eps=0.04 net_arch=[256,256]",
    ),
    "mountaincar": Case("MountainCar-v0", 500_000, "algo=a2c n_envs=16", "normalize=true"),
    "mountaincar-continuous": Case(
        "MountainCarContinuous-v0",
        100_000,
        "algo=a2c n_envs=4",
        "normalize=true n_steps=100 use_sde=true sde_sample_freq=16",
    ),
    "swimmer": Case(
        "Swimmer-v5",
        300_000,
        "n_envs=4 n_steps=1024 batch_size=256",
        "normalize=true gamma=0.9999 gae_lambda=0.98 learning_rate=6e-4",
    ),
    "halfcheetah": Case(
        "HalfCheetah-v5",
        250_000,
        "n_envs=4 n_steps=512 batch_size=256",
        "normalize=true gamma=0.98 gae_lambda=0.92",
    ),
}
