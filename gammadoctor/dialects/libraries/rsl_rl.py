"""rsl_rl, as Isaac Lab, legged_gym and Genesis use it."""

from dataclasses import replace

import numpy as np

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import (
    SetUp,
    Spelling,
    Syntax,
    Way,
    separate_rates,
    together,
)
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName


def _axis(run: Run, settings: Settings) -> Axis:
    """Convert iterations, whose size is in the settings, else in the speed and timings."""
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


def _derive(settings: Settings) -> Settings:
    """Work out whether the learning rate and SAC's temperature steer themselves."""
    derived = {}
    if schedule := settings.get("lr_schedule"):
        derived["adaptive_rate"] = Setting(schedule.value == "adaptive", schedule.source)
    if number(settings, "alpha_rate") == 0 and "init_alpha" in settings:
        derived["ent_coef"] = settings["init_alpha"]
    return derived


_PER_MODEL = together("actor.obs_normalization", {"critic.obs_normalization": True})


def _observation_switch(set_up: SetUp) -> Way:
    """Find which of three versions' switches the saved configuration has."""
    if set_up.has_saved("actor.class_name") or set_up.has_saved("actor.obs_normalization"):
        return _PER_MODEL
    if set_up.has_saved("policy.actor_obs_normalization"):
        return together("policy.actor_obs_normalization", {"policy.critic_obs_normalization": True})
    return "empirical_normalization" if set_up.has_saved("empirical_normalization") else ""


def _special(set_up: SetUp) -> dict[str, Way]:
    ways = {"norm_obs": _observation_switch(set_up)}
    if set_up.value("adaptive_rate") and not set_up.knows("adaptive_rate"):
        ways["target_kl"] = together("algorithm.desired_kl", {"algorithm.schedule": "adaptive"})
    return ways


def _special_in_6(set_up: SetUp) -> dict[str, Way]:
    if not set_up.algorithm.off_policy:
        return {**_special(set_up), "norm_obs": _PER_MODEL}
    return {
        "learning_rate": separate_rates(
            set_up, "algorithm.critic_learning_rate", "algorithm.actor_learning_rate"
        ),
        "ent_coef": together("algorithm.init_alpha", {"algorithm.alpha_learning_rate": 0.0}),
        "norm_obs": _PER_MODEL,
    }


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
        "lr_schedule": ("algorithm.schedule",),
        "norm_obs": (
            "actor.obs_normalization",
            "actor_obs_normalization",
            "empirical_normalization",
        ),
    },
    defaults={
        "": {"gamma": 0.99},
        "PPO": {
            "gae_lambda": 0.95,
            "learning_rate": 1e-3,
            "ent_coef": 0.01,
            "adaptive_rate": True,
            "target_kl": 0.01,
        },
    },
    derive=_derive,
    axis=_axis,
    always_logs_returns=True,
    logs_every_update=True,
    reward_terms="(?:Episode/)?(?:Episode[ _]Reward/|rew_)(.+)",
    misleading=".*/time|(Loss|Rnd|Curriculum|Episode_Termination)/.*|Train/mean_(ex|in)trinsic_reward",
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            "gamma": "algorithm.gamma",
            "gae_lambda": "algorithm.lam",
            "learning_rate": "algorithm.learning_rate",
            "ent_coef": "algorithm.entropy_coef",
            "max_grad_norm": "algorithm.max_grad_norm",
            "n_steps": "num_steps_per_env",
        },
        recipes={
            "norm_reward": "# rsl_rl has no reward normaliser: multiply the weight of every "
            "reward term by {scale}."
        },
        special=_special,
        kl_target="algorithm.desired_kl",
    ),
)

# Version 6 renamed most tags, negated the entropy under the same one, and added SAC.
RSL_RL_6 = replace(
    RSL_RL,
    fingerprints=(
        ("Loss/surrogate", "Optimizer/learning_rate|Performance/steps_per_second"),
        ("Performance/steps_per_second", "Performance/collection_time"),
    ),
    algorithms=(("PPO", "Loss/surrogate"), ("SAC", "Model/alpha")),
    signals={
        SignalName.RETURN: (Tag("Training/mean_reward", window=100),),
        SignalName.EPISODE_LENGTH: ("Training/mean_episode_length",),
        SignalName.VALUE_LOSS: ("Loss/value", Tag("Loss/critic", form=Form.CROSS_ENTROPY)),
        SignalName.POLICY_LOSS: ("Loss/(surrogate|actor)",),
        SignalName.ENTROPY: (Tag("Loss/entropy", -1), "Model/mean_policy_entropy"),
        SignalName.STD: ("Model/mean_policy_std",),
        SignalName.TEMPERATURE: ("Model/alpha",),
        SignalName.LEARNING_RATE: ("Optimizer/(critic_)?learning_rate",),
        SignalName.Q_VALUE: ("Model/mean_critic_q_value",),
    },
    keys={
        **RSL_RL.keys,
        "learning_rate": ("critic_learning_rate", "learning_rate"),
        "actor_rate": ("actor_learning_rate",),
        "alpha_rate": ("alpha_learning_rate",),
        "init_alpha": ("init_alpha",),
        "learning_starts": ("num_warmup_transitions",),
        "norm_reward": ("reward_normalization",),
    },
    defaults={
        **RSL_RL.defaults,
        "SAC": {
            "gamma": 0.98,
            "learning_rate": 3e-4,
            "ent_coef": "auto",
            "batch_size": 2048,
            "tau": 0.01,
            "learning_starts": 100_000,
            "norm_reward": True,
        },
    },
    spelling=replace(
        RSL_RL.spelling,
        off_policy={
            "batch_size": "algorithm.batch_size",
            "tau": "algorithm.tau",
            "learning_starts": "algorithm.num_warmup_transitions",
            "norm_reward": "algorithm.reward_normalization",
        },
        special=_special_in_6,
    ),
)
