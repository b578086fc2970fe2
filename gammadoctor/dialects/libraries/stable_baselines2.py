"""Stable-Baselines 2, on TensorFlow 1."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings
from gammadoctor.model.signals import Form, SignalName


def _axis(run: Run, settings: Settings) -> Axis:
    """Its second logger counts its own writes."""
    second = "total_timesteps" in run.scalars
    return axes.counted_by("total_timesteps", "updates")(run, settings) if second else Axis()


SB2 = Dialect(
    name="Stable-Baselines 2",
    fingerprints=(
        ("episode_reward", "input_info/.*|Adam_mpi/.*"),
        ("episode_reward", "loss/(value_function_loss|policy_gradient_loss|qf1_loss|td_error)"),
        ("input_info/.*", "loss/.*"),
        ("approxkl", "policy_entropy", "total_timesteps"),
    ),
    algorithms=(
        ("TRPO", "input_info/kl_clip_range"),
        ("PPO2", "input_info/old_value_pred|approxkl"),
        ("PPO1", "loss/clip_factor"),
        ("A2C", "loss/value_function_loss"),
        ("SAC", "loss/ent_coef|loss/entropy"),
        ("TD3", "loss/qf1_loss"),
        ("DQN", "loss/td_error"),
        ("DDPG", "Adam_mpi/critic_loss"),
    ),
    signals={
        SignalName.RETURN: ("ep_reward_mean", "episode_reward"),
        SignalName.EPISODE_LENGTH: ("ep_len_mean",),
        SignalName.EXPLAINED_VARIANCE: ("explained_variance",),
        SignalName.VALUE_LOSS: (  # TRPO's value_function_loss holds its surrogate gain.
            Tag("loss/value_function_loss|value_loss", 2, only=("PPO2",)),
            Tag("loss/value_function_loss", only=("A2C", "PPO1")),
            Tag("loss/qf1_loss", 2, only=("SAC",)),
            "loss/qf1_loss",
            "Adam_mpi/critic_loss",
            Tag("loss/loss", form=Form.HUBER, only=("DQN",)),
        ),
        SignalName.POLICY_LOSS: ("loss/policy_(gradient_)?loss|policy_loss|Adam_mpi/actor_loss",),
        SignalName.ENTROPY: (
            Tag("loss/entropy_loss", -1, per="ent_coef", only=("PPO1",)),
            Tag("loss/entropy_loss|policy_entropy", only=("PPO2", "A2C", "TRPO")),
            "loss/entropy",
        ),
        SignalName.TEMPERATURE: ("loss/ent_coef",),
        SignalName.KL: ("loss/approximate_kullback-leibl?er|approxkl",),
        SignalName.CLIP_FRACTION: (Tag("loss/clip_factor|clipfrac", only=("PPO2",)),),
        SignalName.LEARNING_RATE: ("input_info/learning_rate",),
        SignalName.Q_VALUE: (Tag("Adam_mpi/actor_loss", -1),),
    },
    defaults={
        "": {"gamma": 0.99, "ent_coef": 0.01, "learning_rate": 2.5e-4},
        "PPO2": {"gae_lambda": 0.95, "n_steps": 128},
    },
    axis=_axis,
    spelling=Spelling(
        Syntax.KEYWORDS,
        "model = {algorithm}(policy, env, {settings})  # and your other arguments",
        same("gamma learning_rate ent_coef n_steps max_grad_norm") | {"gae_lambda": "lam"},
        off_policy=same("batch_size tau")
        | {"target_update_interval": "target_network_update_freq"},
        recipes={
            "norm_reward": "from stable_baselines.common.vec_env import VecNormalize\n"
            "env = VecNormalize(env, norm_obs=False, norm_reward=True, gamma={gamma})"
        },
    ),
)
