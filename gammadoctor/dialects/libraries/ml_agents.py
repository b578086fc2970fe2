"""Unity ML-Agents."""

from gammadoctor.dialects.dialect import Dialect, Spelling, Syntax
from gammadoctor.model.signals import Name

ML_AGENTS = Dialect(
    name="ML-Agents",
    fingerprints=(("Environment/Cumulative Reward|Policy/Entropy",),),
    algorithms=(
        ("SAC", "Losses/Q1 Loss"),
        ("POCA", "Losses/Baseline Loss"),
        ("PPO", "Policy/Epsilon"),
    ),
    signals={
        Name.RETURN: ("Environment/Group Cumulative Reward", "Environment/Cumulative Reward"),
        Name.EPISODE_LENGTH: ("Environment/Episode Length",),
        Name.VALUE_LOSS: ("Losses/Q1 Loss", "Losses/Value Loss"),
        Name.POLICY_LOSS: ("Losses/Policy Loss",),
        Name.ENTROPY: ("Policy/Entropy",),
        Name.TEMPERATURE: ("Policy/(Continuous|Discrete) Entropy Coeff",),
        Name.LEARNING_RATE: ("Policy/Learning Rate",),
        Name.Q_VALUE: ("Policy/Extrinsic Value( Estimate)?",),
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
