"""The runs of the accuracy benchmark: a healthy twin, and copies of it with one fault each."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    setup: dict
    twin: str
    causes: tuple[str, ...]  # Accepted if the fault bites; none for the twin itself.


def family(name, env, steps, seed, faults, **settings):
    base = {"env": env, "algo": "ppo", "steps": steps, "seed": seed, "n_envs": 8, "gamma": 0.99}
    base |= {"normalize": True} | settings
    if base["algo"] == "ppo":
        base = {"n_steps": 256, "batch_size": 256} | base
    yield Case(name, base, name, ())
    for label, (cause, changes) in faults.items():
        yield Case(f"{name}-{label}", base | changes, name, tuple(cause.split()))


def scaled(multiplier):
    return "reward_scale", {"normalize": False, "reward": {"multiplier": multiplier}}


def outliers(chance):
    return "outlier_batches", {"normalize": False, "reward": {"outlier_chance": chance}}


def nan_at(step):
    return "numerical", {"reward": {"nan_at": step}}


def fast(rate):
    return "update_too_large", {"learning_rate": rate}


def frozen(rate):
    return "not_updating", {"learning_rate": rate}


def myopic(gamma):
    return "horizon_too_short", {"gamma": gamma}


def farsighted(gamma):
    return "horizon_too_long", {"gamma": gamma, "gae_lambda": 1.0}


def greedy(coefficient, **more):
    return "entropy_collapse", {"ent_coef": coefficient, **more}


def noisy(coefficient, **more):
    return "entropy_too_high", {"ent_coef": coefficient, **more}


def slow(rate):
    return "update_too_small needs_more_steps", {"learning_rate": rate}


def brief(steps):
    return "needs_more_steps", {"steps": steps}


def unstable(**changes):
    return "critic_divergence horizon_too_long", changes


SMALL = {"n_envs": 4, "normalize": False, "learning_rate": 1e-3, "learning_starts": 500}
SMALL |= {"batch_size": 64, "policy_kwargs": {"net_arch": [64, 64]}}
DQN = SMALL | {"algo": "dqn", "target_update_interval": 500, "train_freq": 1}

# fmt: off
# Faults far outside what anyone would choose.
EXTREME = [
    *family("double", "InvertedDoublePendulum-v5", 120_000, 4, {
        "x50": scaled(50), "fast": fast(0.04), "noisy": noisy(0.8, learning_rate=0.001),
        "myopic": myopic(0.25), "frozen": frozen(1e-8), "nan": nan_at(9000)}),
    *family("walker", "Walker2d-v5", 150_000, 4, {
        "x500": scaled(500), "fast": fast(0.015), "noisy": noisy(0.3, learning_rate=0.001),
        "myopic": myopic(0.4), "outliers": outliers(1e-4)}),
    *family("lander-continuous", "LunarLanderContinuous-v3", 160_000, 4, {
        "x200": scaled(200), "fast": fast(0.05), "noisy": noisy(0.6, learning_rate=0.002),
        "greedy": greedy(-1.5, learning_rate=0.002)}),
    *family("pusher", "Pusher-v5", 150_000, 4, {
        "x300": scaled(300), "fast": fast(0.02), "far": farsighted(0.9999)}, gamma=0.95),
    *family("cartpole", "CartPole-v1", 100_000, 4, {
        "fast": fast(0.2), "greedy": greedy(-3.0), "x5000": scaled(5000),
        "outliers": outliers(5e-5)}, n_envs=4, n_steps=512, batch_size=128, gamma=0.98),
    *family("acrobot", "Acrobot-v1", 100_000, 4, {
        "x30": scaled(30), "fast": fast(0.06), "greedy": greedy(-0.6), "frozen": frozen(0.0)}),
    *family("pendulum", "Pendulum-v1", 200_000, 4, {
        "x10": scaled(10), "far": farsighted(1.0), "myopic": myopic(0.45),
        "noisy": noisy(0.3, learning_rate=0.003), "greedy": greedy(-0.7, learning_rate=0.003)},
        gamma=0.9),
    *family("a2c-acrobot", "Acrobot-v1", 200_000, 4, {"fast": fast(0.1)}, algo="a2c"),
    *family("dqn-acrobot", "Acrobot-v1", 60_000, 4, {
        "unstable": unstable(gamma=1.0, learning_rate=0.02, target_update_interval=1)}, **DQN),
    *family("sac-inverted", "InvertedPendulum-v5", 40_000, 4, {
        "unstable": unstable(gamma=1.0, tau=1.0, learning_rate=0.01)}, **SMALL, algo="sac"),
    *family("ddpg-pendulum", "Pendulum-v1", 40_000, 4, {
        "unstable": unstable(gamma=0.9999, tau=0.5, learning_rate=0.02)}, **SMALL, algo="ddpg"),
]

# Settings that people really choose, a factor of 3 to 30 from good ones.
MILD = [
    *family("mild-cartpole", "CartPole-v1", 80_000, 5, {
        "slow": slow(1e-5), "brief": brief(8_000), "fast": fast(0.01), "myopic": myopic(0.8),
        "noisy": noisy(0.4), "x20": scaled(20)}),
    *family("mild-pendulum", "Pendulum-v1", 160_000, 5, {
        "raw": ("reward_scale", {"normalize": False, "gamma": 0.99}), "slow": slow(1e-5),
        "raw98": ("reward_scale", {"normalize": False, "gamma": 0.98}), "brief": brief(20_000),
        "myopic": myopic(0.7), "far": farsighted(0.997), "noisy": noisy(0.1)}, gamma=0.95),
    *family("mild-lander", "LunarLander-v3", 300_000, 5, {
        "myopic": myopic(0.9), "slow": slow(1e-5), "brief": brief(15_000), "fast": fast(0.01),
        "noisy": noisy(0.3)}, gamma=0.999, gae_lambda=0.98, batch_size=128),
    *family("mild-hopper", "Hopper-v5", 250_000, 5, {
        "myopic": myopic(0.9), "slow": slow(1e-5), "fast": fast(0.005), "x10": scaled(10)}),
    *family("mild-acrobot", "Acrobot-v1", 100_000, 5, {
        "myopic": myopic(0.8), "slow": slow(5e-6), "x10": scaled(10), "brief": brief(12_000)}),
    *family("mild-a2c", "CartPole-v1", 150_000, 5, {"fast": fast(0.01), "x20": scaled(20)},
        algo="a2c"),
    *family("mild-sac", "Pendulum-v1", 24_000, 5, {"brief": brief(3_000), "myopic": myopic(0.7)},
        **SMALL, algo="sac"),
]

MILD_HELD_OUT = [
    *family("mild-inverted", "InvertedPendulum-v5", 80_000, 6, {
        "slow": slow(1e-5), "brief": brief(10_000), "myopic": myopic(0.7), "x20": scaled(20),
        "noisy": noisy(0.2, learning_rate=0.001)}),
    *family("mild-cheetah", "HalfCheetah-v5", 200_000, 6, {
        "slow": slow(5e-6), "fast": fast(0.005), "far": farsighted(0.999), "x20": scaled(20),
        "brief": brief(24_000)}, gamma=0.98),
    *family("mild-walker", "Walker2d-v5", 200_000, 6, {
        "myopic": myopic(0.85), "slow": slow(1e-5), "fast": fast(0.006), "x30": scaled(30)}),
    *family("mild-reacher", "Reacher-v5", 120_000, 6, {
        "slow": slow(1e-5), "noisy": noisy(0.1), "brief": brief(10_000)}, gamma=0.9),
    *family("mild-td3", "Pendulum-v1", 30_000, 6, {"brief": brief(3_000), "myopic": myopic(0.7)},
        **SMALL, algo="td3"),
]
# fmt: on

# The rules were written with the first set in view. Once a miss in the held-out set has led to a
# change of rule, give that set new seeds.
SETS = {"development": MILD, "held-out": EXTREME + MILD_HELD_OUT}
