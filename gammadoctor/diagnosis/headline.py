"""The verdict in one sentence, which follows the run's name."""

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import Cause
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.words import figure

NOT_RL = "is not a reinforcement-learning log: it has no return, and no policy or value loss."


def headline(case: Case, cause: Cause | None) -> str:
    course = case.course
    start, final = figure(course.start or 0), figure(course.final or 0)
    when = case.at(course.failure[0]) if course.failure else ""
    because = f": {cause.clause}." if cause else "."
    warning = f", but {cause.clause}." if cause else "."
    match course.outcome:
        case Outcome.NON_FINITE:
            return f"broke down at {when}{because}"
        case Outcome.COLLAPSED:
            return (
                f"collapsed at {when}, from a return of {figure(course.best or 0)} to "
                f"{final}{because}"
            )
        case Outcome.STALLED:
            return f"stalled at a return of about {final}{because}"
        case Outcome.LEARNED if cause:
            return f"rose from a return of {start} to {final}, but is held back{because}"
        case Outcome.LEARNED if case.carries_on:
            return f"had learned before this log begins, and holds a return of about {final}."
        case Outcome.LEARNED:
            return f"learned: its return rose from {start} to {final}."
        case Outcome.TOO_SHORT:
            return f"is too short to tell whether it learns{warning}"
        case _:
            return f"cannot be judged, as its return is not logged{warning}"
