"""Unity ML-Agents."""

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    SetUp,
    Spelling,
    Syntax,
    Way,
    at_most,
    reward_scale,
)
from gammadoctor.model.settings import number
from gammadoctor.model.signals import SignalName


def _special(set_up: SetUp) -> dict[str, Way]:
    buffer_size = number(set_up.settings, "buffer_size")
    return {
        "batch_size": at_most("hyperparameters.batch_size", buffer_size),
        "norm_reward": reward_scale(set_up, "reward_signals.extrinsic.strength"),
    }


ML_AGENTS = Dialect(
    name="ML-Agents",
    fingerprints=(("Environment/Cumulative Reward|Policy/Entropy",),),
    # The names of the value estimates tell them apart before the first update.
    algorithms=(
        ("SAC", r"Losses/Q1 Loss|Policy/\w+ Value|Policy/.*Entropy Coeff"),
        ("POCA", r"Losses/Baseline Loss|Policy/\w+ Baseline Estimate"),
        ("PPO", r"Policy/Epsilon|Policy/\w+ Value Estimate"),
    ),
    signals={
        SignalName.RETURN: ("Environment/Group Cumulative Reward", "Environment/Cumulative Reward"),
        SignalName.ELO: ("Self-play/ELO",),
        SignalName.CURRICULUM: ("Environment/Lesson.*",),
        SignalName.EPISODE_LENGTH: ("Environment/Episode Length",),
        SignalName.VALUE_LOSS: (Tag("Losses/Q1 Loss", 2), "Losses/Value Loss"),
        SignalName.POLICY_LOSS: ("Losses/Policy Loss",),
        SignalName.ENTROPY: ("Policy/Entropy",),
        # It logs both, and that of the kind of action which the agent lacks never moves.
        SignalName.TEMPERATURE: (
            "Policy/(Continuous )?Entropy Coeff",
            "Policy/Discrete Entropy Coeff",
        ),
        SignalName.LEARNING_RATE: ("Policy/Learning Rate",),
        SignalName.Q_VALUE: ("Policy/Extrinsic Value( Estimate)?",),
    },
    keys={
        "gamma": ("extrinsic.gamma",),  # Each reward signal has its own.
        "gae_lambda": ("lambd",),
        "ent_coef": ("hyperparameters.beta",),
        "n_epochs": ("num_epoch",),
        "steps": ("max_steps",),
        "algo": ("trainer_type",),
        "learning_starts": ("buffer_init_steps",),
        "reward_multiplier": ("extrinsic.strength",),
        "normalize": (),
        "norm_obs": ("network_settings.normalize",),
    },
    defaults={
        "": {"gamma": 0.99, "learning_rate": 3e-4},
        **{name: {"gae_lambda": 0.95, "ent_coef": 5e-3} for name in ("PPO", "POCA")},
        "SAC": {"ent_coef": "auto", "tau": 0.005, "learning_starts": 0},
    },
    always_logs_returns=True,
    misleading="(Policy|Losses)/.*",
    spelling=Spelling(
        Syntax.YAML,
        "# Under your behaviour:\n{settings}",
        {
            "gamma": "reward_signals.extrinsic.gamma",
            "gae_lambda": "hyperparameters.lambd",
            "learning_rate": "hyperparameters.learning_rate",
            "ent_coef": "hyperparameters.beta",
            "norm_obs": "network_settings.normalize",
        },
        off_policy={
            "tau": "hyperparameters.tau",
            "learning_starts": "hyperparameters.buffer_init_steps",
            "ent_coef": "",  # init_entcoef is only where its tuning starts.
        },
        special=_special,
    ),
)
