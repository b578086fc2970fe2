"""DreamerV3, with tensorboard among its logger's outputs."""

from dataclasses import replace

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    SetUp,
    Spelling,
    Syntax,
    Way,
    separate_rates,
)
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName

_DEFAULTS: dict[str, Value] = {
    "gamma": 1 - 1 / 333,
    "gae_lambda": 0.95,
    "ent_coef": 3e-4,
    "norm_reward": True,
}


def _derive(settings: Settings) -> Settings:
    """Work out gamma from the horizon that it stores."""
    horizon = number(settings, "horizon")
    if horizon is None or horizon < 1:
        return {}
    return {"gamma": Setting(1 - 1 / horizon, settings["horizon"].source)}


def _horizon(name: str) -> Argument:
    return Argument(name, lambda change: round(1 / max(1 - change.number, 1e-6)))


def _special_in_1(set_up: SetUp) -> dict[str, Way]:
    return {
        "gamma": _horizon("horizon"),
        "learning_rate": separate_rates(set_up, "model_opt.lr", "actor_opt.lr", "critic_opt.lr"),
    }


DREAMER = Dialect(
    name="DreamerV3",
    fingerprints=(
        ("episode/score", "train/loss/.*|fps/policy"),
        ("train/loss/dyn", "train/loss/rep", "train/loss/con"),
    ),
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
    defaults={"": _DEFAULTS | {"learning_rate": 4e-5}},
    derive=_derive,
    always_logs_returns=True,
    misleading="(train|report|replay|timer)/.*|episode/reward_rate",
    spelling=Spelling(
        Syntax.FLAGS,
        "{settings}",
        {
            "gae_lambda": "agent.imag_loss.lam",
            "ent_coef": "agent.imag_loss.actent",
            "learning_rate": "agent.opt.lr",
            "batch_size": "batch_size",
        },
        special=lambda _: {"gamma": _horizon("agent.horizon")},
        saves_all_with="batch_length",
    ),
)

# Version 1.5, the one on PyPI, has a flat configuration and three optimisers.
DREAMER_1 = replace(
    DREAMER,
    fingerprints=(("train/extr_critic_.*",),),
    keys={
        **DREAMER.keys,
        "gae_lambda": ("return_lambda",),
        "ent_coef": ("actent",),
        "learning_rate": ("model_opt.lr",),
        "actor_rate": ("actor_opt.lr",),
    },
    defaults={"": _DEFAULTS | {"learning_rate": 1e-4, "actor_rate": 3e-5}},
    spelling=replace(
        DREAMER.spelling,
        names={"gae_lambda": "return_lambda", "ent_coef": "actent", "batch_size": "batch_size"},
        special=_special_in_1,
    ),
)
