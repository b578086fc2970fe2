"""Faults in the environment's code."""

import re

from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, Unchecked, rule
from gammadoctor.model.words import figure

_NOT_REACHED = "the probe did not get that far, or could not reach a single environment"

# What the checker says, in plain words. Nothing where a rule of our own says it with figures.
_SEEDING = (
    "The same seed does not give the same episode. Unless it goes through its data in turn by "
    "design, call super().reset(seed=seed) and draw only from self.np_random."
)
_PLAINLY = {
    r"not within the observation space|observations returned .* share": "",
    r"[Ss]tep info|although similar|variables from other wrappers": "",
    r"dtype to be (\w+), actual type: (\w+)": (
        r"Observations are \2, but their space declares \1. Cast them."
    ),
    r"expecting a numpy array|should be an int": (
        "Observations are not of the type that their space declares."
    ),
    r"infos returned .* share": (
        "Each step returns the same info dict, so a wrapper that keeps one sees it change."
    ),
    r"non-deterministic|random (number )?generat|np_random|Deterministic step": _SEEDING,
    r"default seed argument": (
        "reset's seed has a default other than None, so every episode may be the same."
    ),
    r"options": "reset takes no options argument, which wrappers may pass to it.",
    r"`(terminated|truncated)` signal to be a boolean": r"\1 is not a bool.",
    r"truncates after 1 step": "The first step's truncated is not plain False.",
    r"reward returned by .* must be": "The reward is not a plain number. Wrap it in float().",
    r"`seed` function is dropped": "It has a seed method, which Gymnasium no longer calls.",
    r"Box (\w+) space maximum and minimum": r"Part of the \1 space has equal bounds.",
}


@rule("a reset that leaks state")
def leaks(facts: Facts) -> Outcome:
    replays = facts.recording.checks.replays
    if replays is None:
        yield Unchecked(_NOT_REACHED)
    elif replays.kind == "unknown":
        yield Unchecked("its episodes differ even with the same seed and actions")
    elif replays.kind == "leak":
        first, later = map(figure, replays.values)
        when = f"at step {replays.step:,}" if replays.step else "straight after the reset"
        if isinstance(replays.input, int):
            what = f"{facts.recording.inputs[replays.input].name} was {first} {when}"
        else:
            what = f"the reward was {first} {when}"
        what += f" in one play and {later} in another"
        if replays.input == "end":
            what = f"one play ended at step {replays.step:,} and another went on"
        remedy = Remedy(
            "reset_all_state",
            "Reset all that a step changes",
            "Set every counter, history and flag anew in reset. Copy lists and arrays that start "
            "from a class attribute or a constant, as steps change them in place.",
        )
        yield Found(
            "reset_leaks_state",
            "State outlives the reset",
            f"With the same seed and actions, {what}. Only what was played before them differed.",
            "Each episode begins from whatever the last one left, so the task changes as the "
            "policy does, and a fresh environment for evaluation is not the one it trained in.",
            "A task may carry on by design, as through a stream of data or a curriculum.",
            [remedy],
        )


@rule("shared arrays")
def shared_arrays(facts: Facts) -> Outcome:
    calls = facts.recording.checks.overwriting
    if calls is None:
        yield Unchecked(_NOT_REACHED)
        return
    if changing := [each for each in calls if each != "action"]:
        # A vector environment copies all but the last observation of an episode.
        is_harmless = facts.recording.trained.copies and "reset" not in changing
        remedy = Remedy(
            "copy_observations",
            "Return a copy of the observation",
            "In reset and step, return state.copy() or np.array(state). np.asarray copies nothing.",
        )
        yield Found(
            "observation_aliased",
            "Observations share one array",
            "An observation that had been returned was changed by a later "
            f"{' and '.join(changing)}."
            + " Your trainer's vector environment copies each in time."
            * is_harmless,
            "A buffer or a loop that keeps it ends up with the next state in place of this one, so "
            "the learner sees actions that change nothing.",
            "A trainer that copies each observation at once is spared, but for an episode's last.",
            [remedy],
            not is_harmless,
        )
    if "action" in calls:
        yield Found.note(
            "action_overwritten",
            "The action is changed in place",
            "step changes the array that it is given.",
            "A trainer that stores the action afterwards learns from one that it did not choose. "
            "Write action = action * scale, not action *= scale.",
        )


@rule("errors under lazy policies")
def failures(facts: Facts) -> Outcome:
    if (
        not any(not each.kind.is_named for each in facts.recording.played)
        and not facts.recording.failures
    ):
        yield Unchecked("none was played")
    for name, error in list(facts.recording.failures.items())[:1]:
        remedy = Remedy(
            "take_every_action",
            "Make every action safe in every state",
            "Clip what can overflow, and end the episode or ignore the action where it is not "
            "legal.",
        )
        yield Found(
            "environment_fails",
            "It fails under a simple policy",
            f"Playing “{name}” ended in {error.removeprefix('Unsound: ').rstrip('.')}.",
            "Random play never gets there, but a policy that has settled on an action will, in the "
            "middle of a training.",
            "A trainer that masks actions may never take that one.",
            [remedy],
        )


@rule("breaches of Gymnasium's API")
def gymnasium(facts: Facts) -> Outcome:
    checks = facts.recording.checks
    if checks.gymnasium is None:
        yield Unchecked(_NOT_REACHED)
        return
    is_leak = checks.replays is not None and checks.replays.kind == "leak"
    is_explained = is_leak or "action" in (checks.overwriting or ())  # Its replays then differ too.
    said = [
        each for each in map(_plainly, checks.gymnasium) if not (is_explained and each == _SEEDING)
    ]
    if any(said):
        yield Found.note(
            "gymnasium_api",
            "Gymnasium's checker objects",
            " ".join(dict.fromkeys(filter(None, said))),
            "Most trainers get by, but wrappers and other libraries rely on these rules.",
        )


def _plainly(message: str) -> str:
    for pattern, plain in _PLAINLY.items():
        if found := re.search(pattern, message):
            return found.expand(plain)
    return message
