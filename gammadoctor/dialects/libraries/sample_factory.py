"""Sample Factory."""

from gammadoctor.dialects.dialect import Axis, Dialect, Spelling, Syntax, Tag, same
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.signals import Form, Name


def _derive(settings: Settings) -> Settings:
    """By default its steps and episode lengths count frames, while gamma acts on agent steps."""
    skip, counted = settings.get("env_frameskip"), settings.get("summaries_use_frameskip")
    return {"frames_per_step": skip} if skip and (counted is None or counted.value) else {}


SAMPLE_FACTORY = Dialect(
    name="Sample Factory",
    fingerprints=(("perf/_fps|train/version_diff_avg",),),
    algorithms=(("APPO", ".*"),),
    signals={
        Name.RETURN: ("reward/reward",),
        Name.EPISODE_LENGTH: (Tag("len/len", per="frames_per_step"),),
        Name.VALUE_LOSS: (Tag("train/value_loss", per="vf_coef"),),
        Name.POLICY_LOSS: ("train/policy_loss",),
        Name.ENTROPY: ("train/entropy",),
        Name.STD: ("train/action_stddev_mean",),
        Name.GRADIENT_NORM: (Tag("train/grad_norm", form=Form.CAPPED),),
        Name.KL: ("train/kl_divergence",),
        Name.CLIP_FRACTION: ("train/fraction_clipped",),
        Name.LEARNING_RATE: ("train/lr",),
    },
    keys={
        "ent_coef": ("exploration_loss_coeff",),
        "vf_coef": ("value_loss_coeff",),
        "n_steps": ("rollout",),
        "norm_reward": ("normalize_returns",),
        "norm_obs": ("normalize_input",),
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
        }
    },
    derive=_derive,
    axis=lambda _, settings: Axis(
        "frames" if number(settings, "frames_per_step") != 1 else "steps"
    ),
    spelling=Spelling(
        Syntax.FLAGS,
        "{settings}",
        same("gamma gae_lambda learning_rate batch_size max_grad_norm")
        | {
            "ent_coef": "exploration_loss_coeff",
            "n_steps": "rollout",
            "norm_reward": "normalize_returns",
        },
    ),
)
