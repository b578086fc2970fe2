"""Tianshou 0.5, 1.x and 2.x. Its update/ tags count updates, not environment steps."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.model.signals import SignalName

_CLOCK = axes.timed_against("train(ing)?/(reward|returns_stat/mean|env_step)")


def _update(pattern: str, only: tuple[str, ...] = ()) -> Tag:
    return Tag(f"update/((?!smoothed_loss)[^/]+/)?({pattern})", only=only, axis=_CLOCK)


TIANSHOU = Dialect(
    name="Tianshou",
    fingerprints=(("(train|training|test)/env_step",), ("train(ing)?/returns_stat/mean",)),
    algorithms=(
        ("SAC", "update/.*alpha"),
        ("TD3", "update/.*critic2(_loss)?"),
        ("DDPG", "update/.*critic(_loss)?"),
        ("PPO", "update/.*(loss/clip|clip_loss/mean)"),
        ("PPO/A2C", "update/.*(loss/vf|vf_loss/mean)"),
        ("DQN", "update/([^/]+/)?loss"),
    ),
    signals={
        SignalName.RETURN: ("train(ing)?/(reward|returns_stat/mean)",),
        SignalName.EVAL_RETURN: ("test/(reward|returns_stat/mean)",),
        # Training lengths come out short once episodes outlast a collection.
        SignalName.EPISODE_LENGTH: (
            "test/(length|lens_stat/mean)",
            "train(ing)?/(length|lens_stat/mean)",
        ),
        SignalName.VALUE_LOSS: (
            _update("loss/vf|vf_loss/mean"),
            _update("loss/critic1?|critic1?_loss"),
            _update("loss", only=("DQN",)),
        ),
        SignalName.POLICY_LOSS: (_update("loss/(clip|actor)|(clip|actor)_loss(/mean)?"),),
        SignalName.ENTROPY: (_update("loss/ent|ent_loss/mean"),),
        SignalName.TEMPERATURE: (Tag("update/alpha", axis=_CLOCK),),
    },
    keys={"norm_reward": ("return_scaling", "rew_norm", "reward_normalization"), "env": ("task",)},
    defaults={"": {"gamma": 0.99, "gae_lambda": 0.95, "ent_coef": 0.01}},
    policy_tags=("update/(?!smoothed_loss|loss/|[^/]*_loss/)([^/]+)/(?:loss|[^/]*_loss).*",),
    misleading="(info|update)/.*",
    spelling=Spelling(
        Syntax.KEYWORDS,
        "# Arguments of the algorithm; lr is the optimiser's, batch_size the trainer's.\n"
        "# Before Tianshou 2, gamma is discount_factor and return_scaling is "
        "reward_normalization.\n{settings}",
        same("gamma gae_lambda ent_coef batch_size max_grad_norm")
        | {"learning_rate": "lr", "norm_reward": "return_scaling"},
        off_policy={
            "tau": "tau",
            "target_update_interval": "target_update_freq",
            "ent_coef": "alpha",
        },
    ),
    how_to_log={SignalName.VALUE_LOSS: "logger = TensorboardLogger(writer, update_interval=1)"},
)
