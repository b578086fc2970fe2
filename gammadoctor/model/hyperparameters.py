"""The one schema of hyperparameters, under Stable-Baselines3's names."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from gammadoctor.model.run import Value


class Kind(Enum):
    REAL = auto()
    WHOLE = auto()
    FLAG = auto()
    CHOICE = auto()
    LAYERS = auto()  # A list of widths.
    FUNCTION = auto()  # file.py:name. It is never taken from a log.


@dataclass(frozen=True)
class Hyperparameter:
    """The values that a setting can take.

    Attributes:
        words: A choice's options, or what a number may be replaced by.
        aliases: Other names under which trainers commonly save it.
    """

    kind: Kind
    least: float = -math.inf
    most: float = math.inf
    words: tuple[Value, ...] = ()
    aliases: tuple[str, ...] = ()


def _real(least: float, most: float, *words: Value, aliases: str = "") -> Hyperparameter:
    return Hyperparameter(Kind.REAL, least, most, words, tuple(aliases.split()))


def _whole(least: int, most: int = 10**9, aliases: str = "") -> Hyperparameter:
    return Hyperparameter(Kind.WHOLE, least, most, aliases=tuple(aliases.split()))


def _flag(*aliases: str) -> Hyperparameter:
    return Hyperparameter(Kind.FLAG, aliases=aliases)


HYPERPARAMETERS: Mapping[str, Hyperparameter] = {
    "policy": Hyperparameter(Kind.CHOICE, words=("MlpPolicy", "CnnPolicy", "MultiInputPolicy")),
    "net_arch": Hyperparameter(Kind.LAYERS, 1, 65_536),
    "n_envs": _whole(1, 4096, aliases="num_envs"),
    "gamma": _real(0, 1, aliases="discount_factor discount"),
    "learning_rate": _real(0, 10, aliases="lr"),
    "batch_size": _whole(2),
    "norm_obs": _flag("normalize_obs"),
    "norm_reward": _flag("normalize_reward"),
    "norm_gamma": _real(0, 1),
    "clip_reward": _real(1e-12, 1e12),
    "reward_multiplier": _real(-1e12, 1e12),
    "potential": Hyperparameter(Kind.FUNCTION),
    "stats_window_size": _whole(1),
    "gae_lambda": _real(0, 1, aliases="lam lambda lmbda lambda_"),
    "n_steps": _whole(1),
    "ent_coef": _real(-1000, 1000, "auto", aliases="entropy_coef entropy_coeff"),
    "ent_coef_final": _real(-1000, 1000),
    "vf_coef": _real(0, 1000, aliases="value_loss_coef"),
    "max_grad_norm": _real(1e-12, 1e12),
    "normalize_advantage": _flag(),
    "value_warmup_steps": _whole(0),
    "advantage_gamma": _real(0, 1),
    "use_sde": _flag(),
    "sde_sample_freq": _whole(-1),
    "n_epochs": _whole(1),
    "clip_range": _real(1e-12, 1e12),
    "clip_range_vf": _real(1e-12, 1e12, None),
    "target_kl": _real(1e-12, 1e12, None),
    "tau": _real(0, 1),
    "buffer_size": _whole(1),
    "learning_starts": _whole(0),
    "train_freq": _whole(1),
    "gradient_steps": _whole(-1),
    "target_update_interval": _whole(1),
    "target_entropy": _real(-1e6, 1e6, "auto"),
    "action_noise_std": _real(0, 100),
    "policy_delay": _whole(1),
    "target_policy_noise": _real(0, 100),
    "exploration_fraction": _real(0, 1),
    "exploration_initial_eps": _real(0, 1),
    "exploration_final_eps": _real(0, 1),
}
