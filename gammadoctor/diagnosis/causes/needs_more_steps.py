"""The run has not had enough training to show anything."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import extent
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    end, planned = run.budget.end, run.budget.planned
    if planned and planned > 2 * end:
        how = f"Let it run on toward the {run.at(planned)} that were planned."
    elif end > 0:
        least = 100_000 if run.budget.steps else 0
        enough = max(remedies.round_figure(10 * end), least)
        how = f"Give it about {run.at(enough)} before you judge it."
    else:
        how = "Let it run."
    seen = examination[extent.still_exploring]
    if seen and seen.signal == SignalName.EXPLORATION_RATE:
        how += " Check that ε will be down to about 0.05 well before then."
    yield Remedy("train_longer", "Train longer", how)


CAUSE = Cause(
    id="needs_more_steps",
    title="Too little training",
    clause="it needs more training",
    why="Most learners show nothing for their first tens of updates, and a mean of few episodes "
    "is mostly noise. Changing settings now would chase that noise.",
    look_alikes="A real fault looks the same at first. If nothing moves in ten times the steps, "
    "the log will then show more.",
    prescribe=_prescribe,
)
