"""The run failed, and the evidence does not say why."""

from gammadoctor.diagnosis.cause import Cause

CAUSE = Cause(
    id="undetermined",
    title="Cause undetermined",
    clause="the log does not show why",
    why="From this log alone, a change of settings would be a guess. An experiment can show more.",
    look_alikes="A curriculum, a changed reward or a stronger opponent lowers the return of a "
    "healthy learner. A run that began from a trained model may have had nothing left to gain.",
    prescribe=lambda _: (),
)
