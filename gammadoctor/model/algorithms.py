"""The one table of algorithms: the family of each, and the settings that it has."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Family(StrEnum):
    POLICY_GRADIENT = "policy_gradient"
    SOFT_ACTOR_CRITIC = "soft_actor_critic"
    DETERMINISTIC_ACTOR = "deterministic_actor"
    Q_LEARNING = "q_learning"
    SEARCH = "search"
    WORLD_MODEL = "world_model"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's traits.

    Attributes:
        name: Empty where only the family is known.
        settings: The hyperparameters that it has. A library may offer fewer.
        has_critic: Whether it learns values, which GRPO and RLOO do not.
    """

    name: str
    family: Family
    settings: frozenset[str]
    has_critic: bool = True

    @property
    def off_policy(self) -> bool:
        return self.family in _OFF_POLICY


_OFF_POLICY = (Family.SOFT_ACTOR_CRITIC, Family.DETERMINISTIC_ACTOR, Family.Q_LEARNING)


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ANY = _names(
    "policy net_arch n_envs gamma learning_rate norm_obs norm_reward norm_gamma clip_reward "
    "reward_multiplier potential stats_window_size"
)
_A2C = _ANY | _names(
    "gae_lambda n_steps ent_coef ent_coef_final vf_coef max_grad_norm normalize_advantage "
    "value_warmup_steps advantage_gamma use_sde sde_sample_freq"
)
_PPO = _A2C | _names("batch_size n_epochs clip_range clip_range_vf target_kl")
# Its line search sets the size of a step, so its learning rate is only the critic's.
_TRPO = _ANY - {"learning_rate"} | _names("gae_lambda n_steps batch_size target_kl")
_REPLAY = _ANY | _names("batch_size tau buffer_size learning_starts train_freq gradient_steps")
_SAC = _REPLAY | _names(
    "ent_coef use_sde sde_sample_freq target_update_interval target_entropy action_noise_std"
)
_DDPG = _REPLAY - {"stats_window_size"} | {"action_noise_std"}
_TD3 = _DDPG | _names("stats_window_size policy_delay target_policy_noise")
_DQN = _REPLAY | _names(
    "max_grad_norm target_update_interval exploration_fraction exploration_initial_eps "
    "exploration_final_eps"
)
_PQN = _ANY | _names("n_steps n_epochs max_grad_norm exploration_fraction exploration_final_eps")

_TABLE = (
    ("PPO PPO2 RecurrentPPO MaskablePPO APPO POCA MAPPO IPPO", Family.POLICY_GRADIENT, _PPO),
    ("PPO1", Family.POLICY_GRADIENT, _PPO - {"target_kl"}),
    ("A2C PPO/A2C COMA IA2C MAA2C", Family.POLICY_GRADIENT, _A2C),
    ("IMPALA", Family.POLICY_GRADIENT, _A2C - {"gae_lambda"}),
    ("TRPO", Family.POLICY_GRADIENT, _TRPO),
    ("SAC TQC", Family.SOFT_ACTOR_CRITIC, _SAC),
    ("CrossQ", Family.SOFT_ACTOR_CRITIC, _SAC - {"tau", "target_update_interval"}),
    ("TD3", Family.DETERMINISTIC_ACTOR, _TD3),
    ("DDPG TD3/DDPG MADDPG", Family.DETERMINISTIC_ACTOR, _DDPG),
    ("DQN QRDQN C51 IQL VDN QMIX QTRAN Q-learning", Family.Q_LEARNING, _DQN),
    ("PQN", Family.Q_LEARNING, _PQN),
    ("MuZero", Family.SEARCH, _names("gamma learning_rate batch_size")),
    ("DreamerV3", Family.WORLD_MODEL, _names("gamma gae_lambda learning_rate ent_coef batch_size")),
)
ALGORITHMS: Mapping[str, Algorithm] = {
    **{
        name: Algorithm(name, family, settings)
        for names, family, settings in _TABLE
        for name in names.split()
    },
    **{
        name: Algorithm(name, Family.POLICY_GRADIENT, _names("learning_rate"), has_critic=False)
        for name in ("GRPO", "RLOO")
    },
}


def of_family(family: Family) -> Algorithm:
    """An unnamed algorithm, with only the settings that nearly all of its family have."""
    settings = {
        Family.POLICY_GRADIENT: _ANY | {"ent_coef", "batch_size"},
        Family.SOFT_ACTOR_CRITIC: _REPLAY | {"ent_coef", "target_entropy"},
        Family.DETERMINISTIC_ACTOR: _REPLAY,
        Family.Q_LEARNING: _ANY | {"batch_size", "target_update_interval"},
    }
    return Algorithm("", family, settings.get(family, _ANY))
