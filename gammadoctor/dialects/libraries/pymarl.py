"""PyMARL, and its descendants EPyMARL and PyMARL2. Sacred keeps their settings."""

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import SetUp, Spelling, Syntax, Way, at_most
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import SignalName

# EPyMARL reads a value above 1 as an interval, and any other as tau.
_INTERVAL_OR_TAU = "target_update_interval_or_tau"


def _derive(settings: Settings) -> Settings:
    """Work out EPyMARL's kind of target update, and whether either normaliser is on."""
    derived = {}
    if (either := number(settings, _INTERVAL_OR_TAU)) is not None:
        derived["target_update_interval" if either > 1 else "tau"] = settings[_INTERVAL_OR_TAU]
    switches = [
        settings[k] for k in ("standardise_returns", "standardise_rewards") if k in settings
    ]
    if switches:
        derived["norm_reward"] = Setting(any(each.value for each in switches), switches[0].source)
    return derived


def _special(set_up: SetUp) -> dict[str, Way]:
    """Add the arguments that only some descendants have. Sacred refuses an unknown one."""
    ways: dict[str, Way] = {}
    if set_up.algorithm.off_policy:  # It never trains on more episodes than its buffer holds.
        ways["batch_size"] = at_most("batch_size", number(set_up.settings, "buffer_size"))
    if set_up.has_saved("entropy_coef"):
        ways["ent_coef"] = "entropy_coef"
    # standardise_rewards also subtracts their mean, which changes the worth of a longer episode.
    if set_up.has_saved("standardise_returns"):
        ways["norm_reward"] = "standardise_returns"
    if (either := number(set_up.settings, _INTERVAL_OR_TAU)) is not None:
        ways["target_update_interval"] = _INTERVAL_OR_TAU if either > 1 else ""
        ways["tau"] = "" if either > 1 else _INTERVAL_OR_TAU
    elif set_up.has_saved("target_update_interval"):
        ways["target_update_interval"] = "target_update_interval"
    return ways


PYMARL = Dialect(
    name="PyMARL",
    fingerprints=(("(test_)?(total_)?return_mean", "(test_)?ep_length_mean"),),
    algorithms=(
        ("COMA", "coma_loss"),
        ("QTRAN", "nopt_loss"),
        ("PPO/A2C", "advantage_mean|pi_max|entropy"),
        ("MADDPG", "pg_loss"),
        ("Q-learning", "epsilon|q_taken_mean|td_error_abs"),
    ),
    signals={
        SignalName.RETURN: ("(total_)?return_mean",),
        SignalName.EVAL_RETURN: ("test_(total_)?return_mean",),
        SignalName.SUCCESS_RATE: ("battle_won_mean", "test_battle_won_mean"),
        SignalName.EPISODE_LENGTH: ("ep_length_mean", "test_ep_length_mean"),
        SignalName.VALUE_LOSS: ("critic_loss", "td_loss|q_loss", Tag("loss_td", 2), "loss"),
        SignalName.POLICY_LOSS: ("pg_loss|coma_loss",),
        SignalName.ENTROPY: ("entropy",),
        SignalName.EXPLORATION_RATE: ("epsilon",),
        SignalName.GRADIENT_NORM: ("grad_norm", "agent_grad_norm"),
        SignalName.Q_VALUE: ("q_taken_mean",),  # Q-learners divide it by the number of agents.
    },
    keys={
        "algo": ("name",),
        "env": ("env_args.map_name", "env_args.key", "env"),
        "steps": ("t_max",),
        "n_envs": ("batch_size_run",),
        "max_grad_norm": ("grad_norm_clip",),
        "exploration_final_eps": ("epsilon_finish",),
        **{k: (k,) for k in (_INTERVAL_OR_TAU, "standardise_returns", "standardise_rewards")},
    },
    defaults={"": {"gamma": 0.99, "learning_rate": 5e-4}},
    derive=_derive,
    always_logs_returns=True,
    misleading=".*",
    spelling=Spelling(
        Syntax.UPDATES,
        "with {settings}",
        {"gamma": "gamma", "learning_rate": "lr"},
        special=_special,
    ),
)
