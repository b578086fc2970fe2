"""Ray RLlib, on its old and its new API stack."""

from dataclasses import replace

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    Change,
    Recipe,
    SetUp,
    Spelling,
    Syntax,
    Way,
    at_most,
    code,
    separate_rates,
    together,
)
from gammadoctor.model.algorithms import Family
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import literal

_TUNE = "ray/tune/"
_RUNNERS = _TUNE + "(?:env_runners/|sampler_results/)?"
_EVALUATION = _TUNE + "evaluation/(env_runners/|sampler_results/)?"
_OLD = _TUNE + "info/learner/[^/]+/(learner_stats/)?"
_NEW = _TUNE + "learners/(?!__all_modules__)[^/]+/"
_POLICY_RETURN = _RUNNERS + "(?:policy_reward_mean|module_episode_returns?_mean)/"
_EPISODES: dict[SignalName, tuple[Tag | str, ...]] = {
    SignalName.RETURN: (
        Tag(_POLICY_RETURN + "[^/]+", window=100),
        Tag(_RUNNERS + "episode_(return|reward)_mean", window=100),
    ),
    SignalName.EVAL_RETURN: (_EVALUATION + "episode_(return|reward)_mean",),
    SignalName.EPISODE_LENGTH: (_RUNNERS + "episode_len_mean",),
}

_WRAPPER = (
    "# In your environment creator. RLlib will then log scaled returns.\n"
    "from gymnasium.wrappers import NormalizeReward\n"
    "env = NormalizeReward(env, gamma={gamma})"
)
_NO_CAP = (
    "\n# Or keep the rewards, and stop capping the critic's errors:\n"
    '# config = config.training(vf_clip_param=float("inf"))'
)
_V_TRACE = {"learning_rate": 5e-4, "ent_coef": 0.01, "train_batch_size": 500}
_SAC: dict[str, Value] = {
    "learning_rate": 3e-4,
    "ent_coef": "auto",
    "tau": 0.005,
    "learning_starts": 1500,
}


def _derive(settings: Settings) -> Settings:
    """Work out a fixed temperature, a filter of observations and the off-policy batch size."""
    derived = {}
    if number(settings, "alpha_rate") == 0 and "initial_alpha" in settings:
        derived["ent_coef"] = settings["initial_alpha"]
    if (found := settings.get("observation_filter")) and "MeanStd" in str(found.value):
        derived["norm_obs"] = Setting(True, found.source)
    if "learning_starts" in settings and "train_batch_size" in settings:  # It has a replay buffer.
        derived["batch_size"] = settings["train_batch_size"]
    return derived


def _on_policy(set_up: SetUp) -> dict[str, Way]:
    if set_up.algorithm.name != "PPO":
        # V-trace has no λ. No minibatch is offered either, as it must fit the fragments.
        return {"gae_lambda": ""}
    is_early = set_up.has_saved("sgd_minibatch_size") and not set_up.has_saved("minibatch_size")
    name = "sgd_minibatch_size" if is_early else "minibatch_size"
    return {
        "batch_size": at_most(name, number(set_up.settings, "train_batch_size")),
        "norm_reward": code(_WRAPPER + _NO_CAP),
    }


def _optimization(rates: Argument) -> Recipe:
    """Make a recipe for the old SAC's rates, all of which `training` would replace at once."""

    def recipe(change: Change) -> str:
        values = {rates.name: change.value, **rates.alongside(change)}
        return "\n".join(f'config.optimization["{k}"] = {literal(v)}' for k, v in values.items())

    return recipe


def _special_in_old(set_up: SetUp) -> dict[str, Way]:
    if not set_up.algorithm.off_policy:
        return _on_policy(set_up)
    # Later versions obey the second name, which earlier ones would refuse in `training`.
    batch_size = "config.train_batch_size = config.train_batch_size_per_learner = {value}"
    ways: dict[str, Way] = {"batch_size": code(batch_size)}
    if set_up.algorithm.family is Family.SOFT_ACTOR_CRITIC:
        rates = separate_rates(set_up, "critic_learning_rate", "actor_learning_rate")
        ways["learning_rate"] = _optimization(rates)
        ways["ent_coef"] = code(
            "config = config.training(initial_alpha={value})\n"
            'config.optimization["entropy_learning_rate"] = 0.0'
        )
    elif set_up.algorithm.family is Family.DETERMINISTIC_ACTOR:
        ways["learning_rate"] = separate_rates(set_up, "critic_lr", "actor_lr")
    return ways


def _special_in_new(set_up: SetUp) -> dict[str, Way]:
    ways = {} if set_up.algorithm.off_policy else _on_policy(set_up)
    if set_up.algorithm.family is Family.SOFT_ACTOR_CRITIC:
        ways["learning_rate"] = separate_rates(set_up, "critic_lr", "actor_lr")
        ways["ent_coef"] = together("initial_alpha", {"alpha_lr": 0.0})
    if set_up.saved.get("_env_to_module_connector"):
        ways["norm_obs"] = ""  # Ours would replace the user's own connector.
    return ways


OLD_STACK = Dialect(
    name="RLlib (old stack)",
    fingerprints=((_TUNE + "info/learner/.*",), (_RUNNERS + "episode_reward_mean",)),
    algorithms=(
        ("SAC", ".*/alpha_value"),
        ("TD3/DDPG", _OLD + "actor_loss"),
        ("DQN", ".*/(mean_q|qf_mean)"),
        ("PPO", ".*/(cur_kl_coeff|vf_loss_unclipped)"),
        ("APPO", ".*/(mean_IS|KL_Coeff|curr_kl_coeff|mean_kl_loss)"),
        ("IMPALA", ".*/(var_gnorm|pi_loss)"),
    ),
    signals={
        **_EPISODES,
        SignalName.EXPLAINED_VARIANCE: (_OLD + "vf_explained_var",),
        SignalName.VALUE_LOSS: (
            Tag(_OLD + "vf_loss", form=Form.CAPPED, only=("PPO",)),
            Tag(_OLD + "vf_loss", 2, only=("APPO",)),
            Tag(_OLD + "vf_loss", 2, per="train_batch_size", only=("IMPALA",)),  # A sum.
            _OLD + "vf_loss",
            Tag(_OLD + "critic_loss", form=Form.HUBER),
        ),
        SignalName.POLICY_LOSS: (_OLD + "(policy|actor)_loss",),
        SignalName.ENTROPY: (_OLD + "entropy",),
        SignalName.TEMPERATURE: (_OLD + "alpha_value",),
        SignalName.KL: (_OLD + "kl",),
        SignalName.GRADIENT_NORM: (Tag(_OLD + "grad_gnorm", form=Form.CAPPED),),
        SignalName.LEARNING_RATE: (_OLD + "cur_lr",),
        SignalName.Q_VALUE: (_OLD + "mean_q",),
    },
    keys={
        "gae_lambda": ("lambda", "lambda_"),
        "ent_coef": ("entropy_coeff",),
        "learning_rate": ("optimization.critic_learning_rate", "critic_lr", "lr"),
        "actor_rate": ("optimization.actor_learning_rate", "actor_lr"),
        "alpha_rate": ("optimization.entropy_learning_rate",),
        "initial_alpha": ("initial_alpha",),
        "observation_filter": ("observation_filter",),
        "learning_starts": ("num_steps_sampled_before_learning_starts",),
        "batch_size": ("minibatch_size", "sgd_minibatch_size"),
        "train_batch_size": ("_train_batch_size_per_learner", "train_batch_size"),
        "n_epochs": ("num_epochs", "num_sgd_iter"),
        "max_grad_norm": ("grad_clip",),
        "value_cap": ("vf_clip_param",),
        "target_update_interval": ("target_network_update_freq",),
    },
    defaults={
        "": {"gamma": 0.99},
        "PPO": {
            "gae_lambda": 1.0,
            "learning_rate": 5e-5,
            "ent_coef": 0.0,
            "value_cap": 10.0,
            "train_batch_size": 4000,
        },
        **dict.fromkeys(("APPO", "IMPALA"), _V_TRACE),
        "SAC": _SAC,
        "DQN": {"learning_rate": 5e-4, "target_update_interval": 500, "learning_starts": 1000},
    },
    derive=_derive,
    spelling=Spelling(
        Syntax.KEYWORDS,
        "config = config.training({settings})",
        {
            "gamma": "gamma",
            "gae_lambda": "lambda_",
            "learning_rate": "lr",
            "ent_coef": "entropy_coeff",
            "max_grad_norm": "grad_clip",
        },
        off_policy={
            "tau": "tau",
            "target_update_interval": "target_network_update_freq",
            "learning_starts": "num_steps_sampled_before_learning_starts",
        },
        recipes={
            "norm_reward": _WRAPPER,
            "norm_obs": 'config.observation_filter = "MeanStdFilter"',
        },
        special=_special_in_old,
        own_gamma="config.gamma",
    ),
    drops_nan=True,
    always_logs_returns=True,
    logs_every_update=True,
    policy_tags=(
        _TUNE + "(?:info/learner|learners)/(?!__all)([^/]+)/.*",
        _POLICY_RETURN + "([^/]+)",
    ),
    misleading="(?!.*custom_metrics/).*",
)

NEW_STACK = replace(
    OLD_STACK,
    name="RLlib (new stack)",
    fingerprints=(
        (_TUNE + "learners/.*",),
        (_TUNE + "env_runners/agent_episode_returns?_mean/.*",),
    ),
    signals={
        **_EPISODES,
        # Recent versions average only the episodes of one iteration.
        SignalName.RETURN: (_POLICY_RETURN + "[^/]+", _RUNNERS + "episode_(return|reward)_mean"),
        SignalName.EXPLAINED_VARIANCE: (_NEW + "vf_explained_var",),
        SignalName.VALUE_LOSS: (
            _NEW + "vf_loss_unclipped",
            Tag(_NEW + "vf_loss", form=Form.CAPPED, only=("PPO",)),
            Tag(_NEW + "vf_loss", 2, only=("APPO",)),
            Tag(_NEW + "mean_vf_loss", 2),
            Tag(_NEW + "qf_loss", form=Form.HUBER),
        ),
        SignalName.POLICY_LOSS: (_NEW + "(policy|mean_pi)_loss",),
        SignalName.ENTROPY: (_NEW + "entropy", Tag(_NEW + "logps", -1)),
        SignalName.TEMPERATURE: (_NEW + "alpha_value",),
        SignalName.KL: (_NEW + "mean_kl_loss",),
        SignalName.GRADIENT_NORM: (
            _NEW + "gradients_qf_global_norm",
            _NEW + "gradients_.*_global_norm",
        ),
        SignalName.LEARNING_RATE: (_NEW + "qf_learning_rate", _NEW + ".*_learning_rate"),
        SignalName.Q_VALUE: (_NEW + "qf_mean",),
    },
    keys={
        **OLD_STACK.keys,
        "learning_rate": ("critic_lr", "lr"),
        "actor_rate": ("actor_lr",),
        "alpha_rate": ("alpha_lr",),
        "observation_filter": (),  # It is saved, but ignored.
    },
    defaults={**OLD_STACK.defaults, "SAC": _SAC | {"actor_rate": 3e-5}},
    axis=axes.counted_by(_RUNNERS + "num_env_steps_sampled_lifetime", "iterations"),
    spelling=replace(
        OLD_STACK.spelling,
        off_policy={
            **OLD_STACK.spelling.off_policy,
            "batch_size": "train_batch_size_per_learner",
        },
        recipes={
            "norm_reward": _WRAPPER,
            "norm_obs": "from ray.rllib.connectors.env_to_module import MeanStdFilter\n"
            "multi_agent = config.is_multi_agent\n"
            "config = config.env_runners(\n"
            "    env_to_module_connector=lambda *_: MeanStdFilter(multi_agent=multi_agent)\n"
            ")",
        },
        special=_special_in_new,
    ),
    how_to_log={SignalName.GRADIENT_NORM: "config = config.reporting(log_gradients=True)"},
)

# APPO and IMPALA report every few seconds, however many updates they have made.
OLD_ASYNCHRONOUS = replace(
    OLD_STACK, fingerprints=((_OLD + "var_gnorm",),), logs_every_update=False
)
NEW_ASYNCHRONOUS = replace(
    NEW_STACK,
    fingerprints=(
        (_NEW + "(mean_IS|pi_loss)",),
        (_NEW + "mean_kl_loss", _NEW + "num_target_updates"),
    ),
    logs_every_update=False,
)
