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
    "mountaincar-ppo": Case(
        "MountainCar-v0",
        80_000,
        "n_envs=16 n_steps=256 batch_size=256",
        "normalize=true n_steps=16 batch_size=64 gae_lambda=0.98 n_epochs=4",
    ),
    "cartpole-ppo": Case(
        "CartPole-v1",
        16_000,
        "n_envs=8 n_steps=256 batch_size=256",
        "n_steps=32 gae_lambda=0.8 gamma=0.98 n_epochs=20 learning_rate=1e-3",
    ),
    "acrobot-dqn": Case(
        "Acrobot-v1",
        20_000,
        "algo=dqn",
        "learning_rate=6.3e-4 batch_size=128 buffer_size=50000 learning_starts=0 "
        "target_update_interval=250 gradient_steps=4 exploration_fraction=0.12 "
        "exploration_final_eps=0.1 net_arch=[256,256]",
    ),
    # No rule for the default budget was written or changed after a search on these three.
    "reacher": Case(
        "Reacher-v5",
        40_000,
        "n_envs=4 n_steps=512 batch_size=256",
        "normalize=true n_envs=1 batch_size=32 gamma=0.9 learning_rate=1.04e-4 clip_range=0.3 "
        "n_epochs=5 gae_lambda=1 max_grad_norm=0.9 vf_coef=0.95",
    ),
    "double-pendulum": Case(
        "InvertedDoublePendulum-v5",
        40_000,
        "n_envs=4 n_steps=512 batch_size=256",
        "normalize=true n_envs=1 n_steps=128 batch_size=128 gamma=0.98 learning_rate=1.55e-4 "
        "clip_range=0.4 gae_lambda=0.8 vf_coef=0.7",
    ),
    "mountaincar-continuous-ppo": Case(
        "MountainCarContinuous-v0",
        40_000,
        "n_envs=4 n_steps=512 batch_size=256",
        "normalize=true gamma=0.9999 use_sde=true gae_lambda=0.9 ent_coef=0.00429 clip_range=0.1 "
        "max_grad_norm=5 vf_coef=0.19",
    ),
}
