"""Sample Factory."""

import math

from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    SetUp,
    Spelling,
    Syntax,
    Way,
    reward_scale,
    same,
)
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName


def _derive(settings: Settings) -> Settings:
    """Work out what its steps count, and whether the learning rate steers itself."""
    derived = {}
    skip, counted = settings.get("env_frameskip"), settings.get("summaries_use_frameskip")
    if skip and (counted is None or counted.value):  # Gamma acts on agent steps, not on frames.
        derived["frames_per_step"] = skip
    if schedule := settings.get("lr_schedule"):
        is_adaptive = str(schedule.value).startswith("kl_adaptive")
        derived["adaptive_rate"] = Setting(is_adaptive, schedule.source)
    return derived


def _batch_size(set_up: SetUp) -> Way:
    """Spell the batch size as a multiple of the present one, which fits the rollouts."""
    size = number(set_up.settings, "batch_size", known_only=True)
    if not size:
        return ""
    return Argument("batch_size", lambda change: int(size * math.ceil(change.number / size)))


def _special(set_up: SetUp) -> dict[str, Way]:
    ways = {"batch_size": _batch_size(set_up)}
    if set_up.value("with_vtrace"):  # It takes the place of GAE, and refuses normalised returns.
        ways["gae_lambda"] = ""
        ways["norm_reward"] = reward_scale(set_up, "reward_scale")
    return ways


SAMPLE_FACTORY = Dialect(
    name="Sample Factory",
    fingerprints=(("perf/_fps|train/version_diff_avg",),),
    algorithms=(("APPO", ".*"),),
    signals={
        SignalName.RETURN: (Tag("reward/reward", window=100),),
        SignalName.EPISODE_LENGTH: (Tag("len/len", per="frames_per_step"),),
        SignalName.VALUE_LOSS: (Tag("train/value_loss", per="vf_coef"),),
        SignalName.POLICY_LOSS: ("train/policy_loss",),
        SignalName.ENTROPY: ("train/entropy",),
        SignalName.STD: ("train/action_stddev_mean",),
        SignalName.GRADIENT_NORM: (Tag("train/grad_norm", form=Form.CAPPED),),
        SignalName.KL: ("train/kl_divergence",),
        SignalName.CLIP_FRACTION: ("train/fraction_clipped",),
        SignalName.LEARNING_RATE: ("train/lr",),
    },
    keys={
        "ent_coef": ("exploration_loss_coeff",),
        "vf_coef": ("value_loss_coeff",),
        "n_steps": ("rollout",),
        "norm_reward": ("normalize_returns",),
        "norm_obs": ("normalize_input",),
        "reward_multiplier": ("reward_scale",),
        "lr_schedule": ("lr_schedule",),
        "target_kl": ("lr_schedule_kl_threshold",),
        "with_vtrace": ("with_vtrace",),
        "env_frameskip": ("env_frameskip",),
        "summaries_use_frameskip": ("summaries_use_frameskip",),
    },
    defaults={
        "": {
            "gamma": 0.99,
            "gae_lambda": 0.95,
            "learning_rate": 1e-4,
            "vf_coef": 0.5,
            "ent_coef": 0.003,
            "frames_per_step": 1,
            "adaptive_rate": False,
            "target_kl": 0.008,
        }
    },
    derive=_derive,
    always_logs_returns=True,
    misleading="(train|reward|len)/.*",
    axis=lambda _, settings: Axis(
        "frames" if number(settings, "frames_per_step") != 1 else "steps"
    ),
    spelling=Spelling(
        Syntax.FLAGS,
        "{settings}",
        same("gamma gae_lambda learning_rate max_grad_norm")
        | {
            "ent_coef": "exploration_loss_coeff",
            "n_steps": "rollout",
            "norm_reward": "normalize_returns",
            "norm_obs": "normalize_input",
        },
        special=_special,
        kl_target="lr_schedule_kl_threshold",
    ),
)
