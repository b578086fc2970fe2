"""What a search for a fix, or for a gamma, is trying and has learned."""

from collections.abc import Iterator

from gammadoctor.jobs.job import Arm, Candidate, Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.words import count, figure, literal
from gammadoctor.report.outline import Block, Paragraph, Table
from gammadoctor.trials.results import Result
from gammadoctor.trials.search import gammas, ranking
from gammadoctor.trials.statistics import IMPROVED


def budget(job: Job) -> str:
    """Say the most that a job's search will train."""
    assert job.search
    return budget_of(job.kind, job.search.budget, len(job.seeds), job.steps)


def budget_of(kind: str, runs: int, seeds: int, steps: int) -> str:
    """Say the most that a search will train; `steps` are those of a run, or 0 if not known."""

    def extent(number: int, what: str = "runs") -> str:
        return f"{number} {what}" + (f" ({count(number * steps)} steps)" if steps else "")

    fresh = f"{seeds} seed{'s' * (seeds > 1)}"
    if kind == "sweep":
        most = gammas.MOST_GAMMAS
        return f"It tries up to {most} gammas on {fresh} each: at most {extent(most * seeds)}."
    return (
        f"It searches for at most the length of {extent(runs)}. If something helps, "
        f"{extent(2 * seeds, 'more runs')} test it against the baseline on fresh seeds."
    )


def changes(arm: Arm) -> str:
    """List an arm's new values."""
    shown = (
        f"{name} {literal(value)}"
        for name, value in arm.changes.items()
        if name != "norm_gamma" or value != arm.changes.get("gamma")
    )
    return ", ".join(shown)


def trying(now: Progress) -> list[str]:
    """Say what is being trained now, and why."""
    job, running = now.job, {run.arm.name for run in now.runs if run.state == "running"}
    if job.planning:
        return [_trying(job, each) for each in job.tried if each.arm.name in running]
    if job.kind == "cure" and job.search and len(job.arms) > 1:
        return [f"Testing the winner against the baseline on fresh seeds: {changes(job.arms[1])}."]
    return []


def learned(job: Job) -> str:
    """Say which candidate leads, while the search goes on."""
    scored = [each for each in job.tried if each.score is not None]
    if not job.planning or len(scored) < 2:
        return ""
    best = (
        max(scored, key=lambda each: each.score or 0)
        if job.kind == "sweep"
        else ranking.winner(job)
    )
    if best is None:
        return "Nothing has helped so far."
    return (
        f"Best so far, and not yet proven: {best.arm.name}, with {_score(best)} against "
        f"{_score(job.tried[0])}" + (f" ({changes(best.arm)})." if job.kind == "cure" else ".")
    )


def table(job: Job) -> Table:
    """List every candidate, with what came of it and why it was tried."""
    by_name = {each.arm.name: each for each in job.tried}
    rows = [
        (
            each.arm.name,
            _step(each, by_name.get(each.parent)),
            count(each.steps / len(each.seeds)) if each.steps else "",
            "" if each.score is None else figure(each.score),
            _showed(each),
            f"{each.why} {each.remark}" if each.showed == Showed.FAILED else each.why,
        )
        for each in job.tried
    ]
    return Table(("Run", "Changes", "Steps", "Score", "Result", "Why it was tried"), rows)


def of_tried(job: Job) -> Iterator[Block]:
    """Give that table with its reasons beneath it, as they are too long for a terminal's line."""
    whole = table(job)
    yield Table(whole.header[:-1], [row[:-1] for row in whole.rows])
    yield from (Paragraph(row[-1], f"{row[0]}:") for row in whole.rows[1:])


def nothing_helped(job: Job) -> str:
    """Give the headline of a search that found nothing to confirm."""
    base, *others = job.tried
    if not others:
        return (
            "Inconclusive: there was nothing to try, as the command takes none of the settings. "
            "Put {gamma} or {learning_rate} in it, and give their present values with --set."
        )
    failed = sum(each.showed == Showed.FAILED for each in others)
    tested = len(others) - failed
    which = f"none of the {tested} changes tried" if tested > 1 else "no change tried"
    how = f"clearly beat the baseline's {_score(base)}"
    how = "kept it from diverging" if base.score is None else how
    return f"Nothing helped: {which} {how}." + f" {failed} more could not be tested." * bool(failed)


def recommended(result: Result, found: gammas.Recommendation) -> str:
    """Give the headline of a sweep."""
    arms = {each.arm.changes["gamma"]: each for each in result.arms}
    gamma, low, high = map(literal, (found.gamma, found.low, found.high))
    own, first = arms[found.gamma], result.arms[0]
    theirs = f"scored {figure(first.mean)}" if first.survivors else "diverged"
    scores = f"it scored {figure(own.mean)}, where γ {literal(first.arm.changes['gamma'])} {theirs}"
    if own.gain is None:
        said = [f"Keep γ {gamma}: it scored {figure(own.mean)}, and no other clearly beat it."]
    elif own.gain.verdict == IMPROVED:
        said = [f"Use γ {gamma}: {scores}."]
    else:
        said = [f"γ {gamma} looks best, though these seeds do not prove it: {scores}."]
    if low != high:
        said.append(f"From {low} to {high}, all did about as well.")
    if apart := [literal(g) for g in found.good if not found.low <= g <= found.high]:
        said.append(f"Further off, γ {' and '.join(apart)} did about as well too.")
    ends = {"lower": found.low == min(arms), "higher": found.high == max(arms)}
    if sides := [side for side, is_open in ends.items() if is_open]:
        said.append(f"None {' or '.join(sides)} was scored.")
    return " ".join(said)


def as_json(job: Job) -> dict[str, object] | None:
    if job.search is None:
        return None
    return {
        "budget": job.search.budget,
        "steps_used": job.search.steps_used,
        "tried": [
            {
                "name": each.arm.name,
                "changes": dict(each.arm.changes),
                "seeds": list(each.seeds),
                "steps": each.steps,
                "score": each.score,
                "result": each.showed or None,
                "why": each.why,
                "remark": each.remark or None,
            }
            for each in job.tried
        ],
    }


def _trying(job: Job, candidate: Candidate) -> str:
    parent = next((each for each in job.tried if each.arm.name == candidate.parent), None)
    what = f"{candidate.arm.name}, which is {_step(candidate, parent)}" if parent else ""
    return f"Training {what or changes(candidate.arm) or 'the baseline'}. {candidate.why}"


def _step(candidate: Candidate, parent: Candidate | None) -> str:
    """Describe a candidate by how it differs from the one that it came from."""
    own, theirs = candidate.arm.changes, parent.arm.changes if parent else {}
    if parent is None or not theirs:
        return changes(candidate.arm)
    if added := {name: value for name, value in own.items() if theirs.get(name) != value}:
        return f"{parent.arm.name} with {changes(Arm('', added))}"
    gone = [name for name in theirs if name not in own and name != "norm_gamma"]
    return parent.arm.name + (f" without {', '.join(gone)}" if gone else " on another seed")


def _showed(candidate: Candidate) -> str:
    if candidate.showed in (Showed.BETTER, Showed.WORSE):
        return f"{candidate.showed} than {candidate.parent}"
    if candidate.showed == Showed.ALIKE:
        return f"like {candidate.parent}"
    return "" if candidate.showed == Showed.MEASURED else candidate.showed or "unfinished"


def _score(candidate: Candidate) -> str:
    return "a run that diverged" if candidate.score is None else figure(candidate.score)
