"""DreamerV3, with tensorboard among its logger's outputs."""

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName


def _derive(settings: Settings) -> Settings:
    """It stores a horizon in place of gamma."""
    horizon = number(settings, "horizon")
    if horizon is None or horizon < 1:
        return {}
    return {"gamma": Setting(1 - 1 / horizon, settings["horizon"].source)}


DREAMER = Dialect(
    name="DreamerV3",
    fingerprints=(("episode/score", "train/loss/.*|fps/policy|train/extr_critic_.*"),),
    algorithms=(("DreamerV3", ".*"),),
    signals={
        SignalName.RETURN: ("episode/score",),
        SignalName.EPISODE_LENGTH: ("episode/length",),
        SignalName.VALUE_LOSS: (
            Tag("train/(loss/value|extr_critic_critic_opt_loss)", form=Form.CROSS_ENTROPY),
        ),
        SignalName.POLICY_LOSS: ("train/loss/policy",),
        SignalName.ENTROPY: ("train/ent/.*", "train/policy_entropy_mean"),
        SignalName.GRADIENT_NORM: ("train/opt/grad_norm", "train/actor_opt_grad_norm"),
    },
    keys={
        "gamma": (),
        "horizon": ("agent.horizon", "horizon"),
        "gae_lambda": ("imag_loss.lam",),
        "ent_coef": ("imag_loss.actent",),
        "learning_rate": ("agent.opt.lr",),
        "env": ("task",),
    },
    defaults={
        "": {"gamma": 1 - 1 / 333, "learning_rate": 4e-5, "ent_coef": 3e-4, "norm_reward": True}
    },
    derive=_derive,
    spelling=Spelling(
        Syntax.FLAGS,
        "{settings}",
        {
            "gae_lambda": "agent.imag_loss.lam",
            "ent_coef": "agent.imag_loss.actent",
            "learning_rate": "agent.opt.lr",
            "batch_size": "batch_size",
        },
        recipes={"gamma": "--agent.horizon={horizon}"},
    ),
)
