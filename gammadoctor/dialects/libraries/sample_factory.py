"""Sample Factory."""

from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.signals import Form, SignalName


def _derive(settings: Settings) -> Settings:
    """By default its steps and episode lengths count frames, while gamma acts on agent steps."""
    skip, counted = settings.get("env_frameskip"), settings.get("summaries_use_frameskip")
    return {"frames_per_step": skip} if skip and (counted is None or counted.value) else {}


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
    always_logs_returns=True,
    misleading="train/.*",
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
