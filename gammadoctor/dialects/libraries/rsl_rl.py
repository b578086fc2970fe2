"""rsl_rl, as Isaac Lab, legged_gym and Genesis use it."""

from dataclasses import replace

import numpy as np

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.signals import SignalName


def _axis(run: Run, settings: Settings) -> Axis:
    """It counts iterations from 0. Their size is in the settings, else in its speed and timings."""
    steps, envs = number(settings, "n_steps"), number(settings, "n_envs")
    if steps and envs:
        return Axis(convert=lambda series: (series.steps + 1.0) * steps * envs)
    tags = (
        "Perf.*/(total_fps|steps_per_second)",
        "Perf.*/collection[ _]time",
        "Perf.*/learning_time",
    )
    fps, collecting, learning = (axes.finite_tag(run, tag) for tag in tags)
    if not (fps and collecting and learning and len(fps) == len(collecting) == len(learning)):
        return Axis("iterations")
    size = np.ceil((fps.values * (collecting.values + learning.values)).max())  # fps is truncated.
    return (
        Axis(convert=lambda series: (series.steps + 1.0) * size) if size > 0 else Axis("iterations")
    )


RSL_RL = Dialect(
    name="rsl_rl",
    fingerprints=(("Loss/surrogate|Perf/total_fps",),),
    algorithms=(("PPO", "Loss/surrogate"),),
    signals={
        SignalName.RETURN: (Tag("Train/mean_reward", window=100),),
        SignalName.EPISODE_LENGTH: ("Train/mean_episode_length",),
        SignalName.VALUE_LOSS: ("Loss/value(_function)?",),
        SignalName.POLICY_LOSS: ("Loss/surrogate",),
        SignalName.ENTROPY: ("Loss/entropy",),
        SignalName.STD: ("Policy/mean_(noise_)?std",),
        SignalName.LEARNING_RATE: ("Loss/learning_rate",),
    },
    keys={
        "n_steps": ("num_steps_per_env",),
        "n_envs": ("scene.num_envs", "num_envs"),
        "n_epochs": ("num_learning_epochs",),
        "target_kl": ("desired_kl",),
    },
    defaults={"": {"gamma": 0.99, "gae_lambda": 0.95, "learning_rate": 1e-3, "ent_coef": 0.01}},
    axis=_axis,
    always_logs_returns=True,
    logs_every_update=True,
    reward_terms="(?:Episode/)?(?:Episode[ _]Reward/|rew_)(.+)",
    misleading=".*/time",
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            "gamma": "algorithm.gamma",
            "gae_lambda": "algorithm.lam",
            "learning_rate": "algorithm.learning_rate",
            "ent_coef": "algorithm.entropy_coef",
            "target_kl": "algorithm.desired_kl",
            "max_grad_norm": "algorithm.max_grad_norm",
            "n_steps": "num_steps_per_env",
        },
        recipes={
            "norm_reward": "# rsl_rl has no reward normaliser: multiply the weight of every "
            "reward term by {scale}."
        },
    ),
)

# Version 6 renamed most tags, and negated the entropy under the same one.
RSL_RL_6 = replace(
    RSL_RL,
    fingerprints=(("Loss/surrogate", "Optimizer/learning_rate|Performance/steps_per_second"),),
    signals={
        **RSL_RL.signals,
        SignalName.RETURN: (Tag("Training/mean_reward", window=100),),
        SignalName.EPISODE_LENGTH: ("Training/mean_episode_length",),
        SignalName.ENTROPY: (Tag("Loss/entropy", -1),),
        SignalName.STD: ("Model/mean_policy_std",),
        SignalName.LEARNING_RATE: ("Optimizer/learning_rate",),
    },
)
