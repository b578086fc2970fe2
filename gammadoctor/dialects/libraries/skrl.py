"""skrl. Under tensorboardX its tags have underscores for spaces and brackets."""

import re

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import SignalName


def _tag(name: str) -> str:
    """Either spelling, and the agent's id that multi-agent trainers append."""
    return re.sub(r"[ ()]", "[ ()_]", name) + "([ _][(_].*)?"


def _derive(settings: Settings) -> Settings:
    scaler = settings.get("value_preprocessor")
    return {"norm_reward": Setting(True, scaler.source)} if scaler else {}


SKRL = Dialect(
    name="skrl",
    fingerprints=((_tag("Reward / Instantaneous reward (mean)"),), (_tag("Loss / Policy loss"),)),
    algorithms=(
        ("DQN", _tag("Loss / Q-network loss")),
        ("SAC", _tag("Coefficient / Entropy coefficient")),
        ("TD3/DDPG", _tag("Loss / Critic loss")),
        ("PPO", _tag("Loss / Value loss")),
    ),
    signals={
        SignalName.RETURN: (_tag("Reward / Total reward (mean)"),),
        SignalName.STEP_REWARD: (_tag("Reward / Instantaneous reward (mean)"),),
        SignalName.EPISODE_LENGTH: (_tag("Episode / Total timesteps (mean)"),),
        SignalName.VALUE_LOSS: (
            Tag(_tag("Loss / Value loss"), per="vf_coef"),
            _tag("Loss / Critic loss"),
            _tag("Loss / Q-network loss"),
        ),
        SignalName.POLICY_LOSS: (_tag("Loss / Policy loss"),),
        # In SAC this tag is the temperature's loss.
        SignalName.ENTROPY: (
            Tag(_tag("Loss / Entropy loss"), -1, per="ent_coef", only=("PPO", "A2C")),
        ),
        SignalName.STD: (_tag("Policy / Standard deviation"),),
        SignalName.TEMPERATURE: (_tag("Coefficient / Entropy coefficient"),),
        SignalName.LEARNING_RATE: (
            _tag("Learning / Learning rate"),
            _tag("Learning / Critic learning rate"),
        ),
        SignalName.Q_VALUE: (_tag("Q-network / Q1 (mean)"), _tag("Target / Target (mean)")),
    },
    keys={
        "algo": ("agent.class",),
        "ent_coef": ("entropy_loss_scale",),
        "vf_coef": ("value_loss_scale",),
        "n_steps": ("rollouts",),
        "n_envs": ("scene.num_envs", "num_envs"),
        "n_epochs": ("learning_epochs",),
        "max_grad_norm": ("grad_norm_clip",),
        "tau": ("polyak",),
        "value_preprocessor": ("value_preprocessor",),
    },
    defaults={"": {"gamma": 0.99, "gae_lambda": 0.95, "learning_rate": 1e-3, "vf_coef": 1.0}},
    derive=_derive,
    axis=axes.per_environment,
    always_logs_returns=True,
    policy_tags=(r"(?:Loss|Policy|Learning) / .* \((.+)\)",),
    reward_terms="Info / Episode[ _]Reward/(.+)",
    misleading="(?!Info).*",
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            "gamma": "agent.discount_factor",
            "learning_rate": "agent.learning_rate",
            "ent_coef": "agent.entropy_loss_scale",
            "n_steps": "agent.rollouts",
            "max_grad_norm": "agent.grad_norm_clip",
            "target_kl": "agent.kl_threshold",
        },
        off_policy={"tau": "agent.polyak", "batch_size": "agent.batch_size", "ent_coef": ""},
        recipes={
            "gae_lambda": "# Under agent; skrl 1 calls it lambda:\n  gae_lambda: {value}",
            "norm_reward": "# Under agent:\n  value_preprocessor: RunningStandardScaler",
        },
    ),
)
