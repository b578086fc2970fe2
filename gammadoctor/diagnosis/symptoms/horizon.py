"""Symptoms in gamma, set against the episodes. An assumed gamma shows none."""

from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Observation, of_setting, symptom
from gammadoctor.model.words import horizon_steps, literal

# Steps of horizon (γ 0.8). Too few to swing a pendulum or to catch a pole.
TINY_HORIZON = 5.5
# Steps of horizon (γ 0.9). The lowest among the RL Zoo's tuned values for PPO.
SHORT_HORIZON = 10.5
# Steps of horizon (γ 0.98). Above this a falling return has likelier causes than gamma.
MODEST_HORIZON = 55.0
# Horizons in an episode. The episode's end then weighs under 1% at its start.
MANY_HORIZONS = 5.0
# Horizons in an episode. The episode's end then weighs under a quarter at its start.
BEYOND_HORIZON = 1.4
# Steps of horizon (γ 0.997). From here a target is mostly rewards that the action had no part in.
LONG_HORIZON = 300.0
# GAE's λ. From here the critic takes next to no noise out of the advantages.
FULL_SUMS = 0.99


def _looks(run: Features) -> Observation:
    evidence = f"At γ {literal(run.gamma)} the agent looks {horizon_steps(run.horizon)} ahead"
    length = run.episode_length
    evidence += f", in episodes of up to {length:,.0f}." if length else "."
    return of_setting(run, evidence, run.progress.signal)


def _short(run: Features, most: float, horizons: float) -> Observation | None:
    if run.known("gamma") is None or run.horizon > most:
        return None
    length = run.episode_length
    return _looks(run) if length and length >= horizons * run.horizon else None


@symptom(f"a horizon under {TINY_HORIZON:.0f} steps, in episodes {MANY_HORIZONS:g} times as long")
def horizon_is_tiny(run: Features) -> Observation | None:
    return _short(run, TINY_HORIZON, MANY_HORIZONS)


@symptom(f"a gamma of 0.9 or less, in episodes of {MANY_HORIZONS:g} horizons or more")
def horizon_is_short(run: Features) -> Observation | None:
    return _short(run, SHORT_HORIZON, MANY_HORIZONS)


@symptom(f"a gamma of 0.98 or less, in episodes of {MANY_HORIZONS:g} horizons or more")
def sees_little_of_an_episode(run: Features) -> Observation | None:
    return _short(run, MODEST_HORIZON, MANY_HORIZONS)


@symptom(f"a gamma of 0.98 or less, in episodes of {BEYOND_HORIZON} horizons or more")
def episodes_outlast_horizon(run: Features) -> Observation | None:
    return _short(run, MODEST_HORIZON, BEYOND_HORIZON)


@symptom(f"a horizon of {LONG_HORIZON:g} steps or more")
def horizon_is_long(run: Features) -> Observation | None:
    return _looks(run) if run.known("gamma") and run.horizon >= LONG_HORIZON else None


@symptom(f"a λ of {FULL_SUMS} or more")
def lambda_is_high(run: Features) -> Observation | None:
    smoothing = run.known("gae_lambda") or 0
    if smoothing < FULL_SUMS:
        return None
    return of_setting(run, f"With λ {literal(smoothing)} nothing shortens the sums.")
