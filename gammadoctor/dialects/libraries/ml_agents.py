"""Unity ML-Agents."""

from gammadoctor.dialects.dialect import Dialect
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.signals import SignalName

ML_AGENTS = Dialect(
    name="ML-Agents",
    fingerprints=(("Environment/Cumulative Reward|Policy/Entropy",),),
    algorithms=(
        ("SAC", "Losses/Q1 Loss"),
        ("POCA", "Losses/Baseline Loss"),
        ("PPO", "Policy/Epsilon"),
    ),
    signals={
        SignalName.RETURN: ("Environment/Group Cumulative Reward", "Environment/Cumulative Reward"),
        SignalName.ELO: ("Self-play/ELO",),
        SignalName.CURRICULUM: ("Environment/Lesson.*",),
        SignalName.EPISODE_LENGTH: ("Environment/Episode Length",),
        SignalName.VALUE_LOSS: ("Losses/Q1 Loss", "Losses/Value Loss"),
        SignalName.POLICY_LOSS: ("Losses/Policy Loss",),
        SignalName.ENTROPY: ("Policy/Entropy",),
        SignalName.TEMPERATURE: ("Policy/(Continuous|Discrete) Entropy Coeff",),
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
        "normalize": (),
        "norm_obs": ("network_settings.normalize",),
    },
    defaults={"": {"gamma": 0.99, "gae_lambda": 0.95, "learning_rate": 3e-4, "ent_coef": 5e-3}},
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
            "batch_size": "hyperparameters.batch_size",
        },
        off_policy={"tau": "hyperparameters.tau", "ent_coef": "hyperparameters.init_entcoef"},
        recipes={
            "norm_reward": "# ML-Agents has no reward normaliser: multiply "
            "reward_signals.extrinsic.strength by {scale}."
        },
    ),
)
