"""Stable-Baselines 2, on TensorFlow 1."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import (
    Change,
    SetUp,
    Spelling,
    Syntax,
    Way,
    at_most,
    same,
    separate_rates,
)
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.signals import Form, SignalName

# Its algorithms came from different authors, and name the same setting differently.
_NAMES = {
    "PPO2": same("learning_rate ent_coef n_steps max_grad_norm") | {"gae_lambda": "lam"},
    "PPO1": {"learning_rate": "optim_stepsize", "ent_coef": "entcoeff", "gae_lambda": "lam"},
    "TRPO": {"gae_lambda": "lam", "target_kl": "max_kl"},
    "A2C": same("learning_rate ent_coef n_steps max_grad_norm"),
    "SAC": same("learning_rate ent_coef batch_size tau learning_starts target_update_interval"),
    "TD3": same("learning_rate batch_size tau learning_starts"),
    "DDPG": same("batch_size tau") | {"norm_obs": "normalize_observations"},
    "DQN": same("learning_rate batch_size learning_starts")
    | {"target_update_interval": "target_network_update_freq"},
}

_VEC_NORMALIZE = """\
# Just before model.learn(). The logged episode_reward then sums what the model is given.
from stable_baselines.bench import Monitor
from stable_baselines.common.callbacks import EvalCallback
from stable_baselines.common.vec_env import DummyVecEnv, VecEnv, VecNormalize
def wrap(env, **options):
    vectorised = env if isinstance(env, VecEnv) else DummyVecEnv([lambda: Monitor(env, None)])
    return VecNormalize(vectorised, norm_obs={norm_obs}, gamma=model.gamma, **options)
model.set_env(wrap(env, norm_reward={norm_reward}))
# An EvalCallback's environment needs the same wrappers as the model's.
for each in [each for each in locals().values() if isinstance(each, EvalCallback)]:
    each.eval_env = wrap(each.eval_env, norm_reward=False, training=False)
if "eval_env" in locals():
    eval_env = wrap(eval_env, norm_reward=False, training=False)"""


def _vec_normalize(change: Change) -> str:
    """Write code that adds a VecNormalize, outside any that is there already."""
    return _VEC_NORMALIZE.format(
        norm_obs="norm_obs" in change.fix, norm_reward="norm_reward" in change.fix
    )


def _special(set_up: SetUp) -> dict[str, Way]:
    name = set_up.algorithm.name
    ways: dict[str, Way] = {"norm_reward": _vec_normalize, "norm_obs": _vec_normalize}
    ways |= _NAMES.get(name, {})
    if name == "PPO1":
        ways["batch_size"] = at_most("optim_batchsize", number(set_up.settings, "n_steps"))
    elif name == "DDPG":
        ways["learning_rate"] = separate_rates(set_up, "critic_lr", "actor_lr")
    return ways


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
        SignalName.RETURN: (Tag("ep_reward_mean", window=100), "episode_reward"),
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
    keys={
        "learning_rate": ("learning_rate", "optim_stepsize", "critic_lr"),
        "actor_rate": ("actor_lr",),
        "ent_coef": ("ent_coef", "entcoeff"),
        "batch_size": ("optim_batchsize", "batch_size"),
        "n_steps": ("n_steps", "timesteps_per_actorbatch"),
        "target_kl": ("max_kl",),
        "target_update_interval": ("target_update_interval", "target_network_update_freq"),
        "norm_obs": ("norm_obs", "normalize_observations"),
    },
    defaults={
        "": {"gamma": 0.99},
        "PPO2": {"gae_lambda": 0.95, "n_steps": 128, "ent_coef": 0.01, "learning_rate": 2.5e-4},
        "PPO1": {
            "gae_lambda": 0.95,
            "n_steps": 256,
            "batch_size": 64,
            "ent_coef": 0.01,
            "learning_rate": 1e-3,
        },
        "TRPO": {"gae_lambda": 0.98, "target_kl": 0.01},
        "A2C": {"n_steps": 5, "ent_coef": 0.01, "learning_rate": 7e-4},
        "SAC": {"batch_size": 64, "tau": 0.005, "ent_coef": "auto", "learning_rate": 3e-4},
        "TD3": {"batch_size": 128, "tau": 0.005, "learning_rate": 3e-4},
        "DDPG": {"batch_size": 128, "tau": 0.001, "learning_rate": 1e-3, "actor_rate": 1e-4},
        "DQN": {"batch_size": 32, "target_update_interval": 500, "learning_rate": 5e-4},
    },
    axis=_axis,
    saves_models=True,
    misleading="(loss|input_info|Adam_mpi)/.*",
    spelling=Spelling(
        Syntax.KEYWORDS,
        "model = {algorithm}(policy, env, {settings})  # and your other arguments",
        same("gamma"),
        special=_special,
        clips=True,
    ),
)
