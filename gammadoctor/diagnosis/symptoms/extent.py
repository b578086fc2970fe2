"""Symptoms of a run that has had too little training."""

from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.progress import Standing
from gammadoctor.diagnosis.symptom import Observation, symptom
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import count, figure

# Environment steps. The RL Zoo gives even CartPole 50,000 to 100,000.
MODEST_STEPS = 50_000
# Rounds of on-policy updates, about what PPO needs before Pendulum's return starts to move.
MODEST_UPDATES = 30
# Episodes. They fill a library's running mean just once.
MODEST_EPISODES = 100
# Of the planned steps. The author expected it to take ten times as long.
EARLY_IN_PLAN = 0.1
# ε. While a fifth of its actions are random, an agent's return says little of its policy.
HIGH_EPSILON = 0.2
# Of the temperature in the middle of the run. SAC's falls steadily from 1 until it has settled.
FALLING_TEMPERATURE = 0.8
# Rounds of on-policy updates, or thousands of steps. After this many a stall is no slow start.
LONG_RUN = 300


def _seen(run: Features, evidence: str, signal: SignalName | None = None) -> Observation:
    """Nothing that went wrong can have followed from the end of the log, so that is the onset."""
    curve = run.measure
    steps = curve.span if curve else (0, run.budget.end)
    return Observation(evidence, steps, signal or run.progress.signal, onset=run.budget.end)


@symptom(
    f"under {count(MODEST_STEPS)} steps, {MODEST_EPISODES} episodes or {MODEST_UPDATES} updates"
)
def little_training(run: Features) -> Observation | None:
    spent = run.budget
    few_steps = spent.steps is not None and spent.steps < MODEST_STEPS
    few_updates = spent.updates is not None and spent.updates < MODEST_UPDATES
    few_episodes = spent.episodes is not None and spent.episodes < MODEST_EPISODES
    if not (few_steps or few_updates or few_episodes or run.standing == Standing.SHORT):
        return None
    parts = [run.at(spent.end)]
    if spent.steps is not None and spent.episodes:
        parts.append(f"about {_counted(round(spent.episodes), 'episode')}")
    if spent.updates is not None and run.reading.step_unit != "updates":
        parts.append(_counted(spent.updates, "round") + " of updates")
    if run.measure is not None and (
        len(parts) == 1 or not (few_steps or few_updates or few_episodes)
    ):
        parts.append(_counted(len(run.measure), "point") + " to judge by")
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return _seen(run, f"The log holds only {listed}.")


@symptom(f"less than {EARLY_IN_PLAN:.0%} of the planned steps")
def early_in_plan(run: Features) -> Observation | None:
    end, planned = run.budget.end, run.budget.planned
    if planned is None or end >= EARLY_IN_PLAN * planned:
        return None
    return _seen(run, f"It has done {count(end)} of the {run.at(planned)} that were planned.")


@symptom(f"an ε that is still above {HIGH_EPSILON}, or a SAC temperature that is still falling")
def still_exploring(run: Features) -> Observation | None:
    epsilon = run.curves.get(SignalName.EXPLORATION_RATE)
    if epsilon and HIGH_EPSILON < epsilon.last < epsilon.first <= 1:
        evidence = f"{epsilon.last:.0%} of its actions are still random."
        return _seen(run, evidence, SignalName.EXPLORATION_RATE)
    alpha = run.curves.get(SignalName.TEMPERATURE)
    if alpha and HIGH_EPSILON < alpha.last < FALLING_TEMPERATURE * alpha.middle:
        evidence = f"The temperature is still falling, through {figure(alpha.last)}."
        return _seen(run, evidence, SignalName.TEMPERATURE)
    return None


@symptom(f"{LONG_RUN} rounds of updates, or {LONG_RUN},000 steps where those are not counted")
def long_run(run: Features) -> Observation | None:
    spent = run.budget
    extent = (spent.steps or 0) / 1000 if spent.updates is None else spent.updates
    return _seen(run, f"It has run for {run.at(spent.end)}.") if extent >= LONG_RUN else None


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
