"""A gamma's figures, and a contest of reward traces, as blocks, JSON and charts."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gammadoctor.discount.figures import Task, figures
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.discount.traces import Reign, Trace
from gammadoctor.model.run import Floats
from gammadoctor.model.words import figure, gamma_text, literal, nines
from gammadoctor.report.charts import Chart, Line, Style
from gammadoctor.report.outline import Block, Heading, Paragraph, Table

SHOWN_GAMMAS = (0.5, 0.9, 0.95, 0.99, 0.999, 1.0)
_TICKS = (0, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.99999, 0.999999)


def over_gamma(
    title: str, lines: Sequence[Line], marks: Sequence[tuple[float, str]] = (), log_y: bool = False
) -> Chart:
    """A chart whose lines have `nines` for their x."""
    end = max((line.x[-1] for line in lines), default=0)
    ticks = [(nines(gamma), literal(gamma)) for gamma in _TICKS if nines(gamma) <= end + 1e-9]
    places = [(nines(gamma, end), text) for gamma, text in marks]
    return Chart(title, lines, "gamma", marks=places, log_y=log_y, x_ticks=ticks)


def figure_rows(gamma: float, task: Task) -> list[tuple[str, str, str]]:
    """Quantity, value and formula."""
    found = figures(gamma, task)

    def span(name: str) -> str:
        if math.isinf(found[name]):
            return "unlimited"
        steps = f"{found[name]:,.2f}".rstrip("0").rstrip(".")
        return f"{steps} steps" + (f" = {figure(found[f'{name}_seconds'])} s" if task.dt else "")

    bound, over = (
        found["return_bound"],
        f"{task.episode_length:,.0f} steps" if task.episode_length else "no end",
    )
    rows = [
        ("Effective horizon", span("effective_horizon"), "1/(1−γ)"),
        ("Time constant", span("time_constant"), "−1/ln γ"),
        ("Half-life", span("half_life"), "ln ½/ln γ"),
        (
            f"GAE window at λ {literal(task.gae_lambda)}",
            "unlimited" if math.isinf(w := found["gae_window"]) else f"{figure(w)} steps",
            "1/(1−γλ)",
        ),
        (
            f"Return of {figure(task.max_reward)} a step, {over}",
            "no bound"
            if math.isinf(bound)
            else f"{bound:,.4g}"
            if abs(bound) < 1e4
            else figure(bound),
            "r(1−γᵀ)/(1−γ)",
        ),
    ]
    if task.episode_length:
        rows.append(
            (
                "Share of the episode in sight",
                f"{100 * found['episode_share']:.3g}%",
                "no fault in itself",
            )
        )
    if task.delay is not None:
        late = f"{task.delay:,.0f} steps late"
        rows.append((f"Weight of a reward {late}", figure(found["delay_weight"]), "γᴰ"))
        rows.append(("The same, hyperbolic", figure(found["hyperbolic_weight"]), "1/(1+(1−γ)D)"))
        rows.append(
            (
                f"Least gamma that keeps {100 * task.weight:.3g}%",
                gamma_text(found["gamma_for_delay"]),
                "w^(1/D)",
            )
        )
    if task.new_dt:
        rows.append(
            (
                f"Same horizon at {figure(task.new_dt)} s a step",
                f"γ {gamma_text(found['gamma_at_new_dt'])}",
                "γ^(new dt/dt)",
            )
        )
    return [
        *rows,
        (
            "Noise in the first advantage",
            figure(found["advantage_noise"]),
            "from 0.1 in V, 0.01 in r",
        ),
        ("As a hazard rate", f"{100 * found['hazard_rate']:.3g}% a step", "1−γ"),
        ("As an interest rate", f"{100 * found['interest_rate']:.3g}% a step", "1/γ−1"),
    ]


def of_figures(gamma: float, task: Task) -> Iterator[Block]:
    yield Heading(f"γ {literal(gamma)}", 1)
    yield Table(("Quantity", "Value", "From"), figure_rows(gamma, task))
    if gamma == 1 and not task.episode_length:
        yield Paragraph(
            "A task that never ends has no bounded return at γ = 1: use γ < 1, resets, or "
            "average reward."
        )
    yield Paragraph("Which gamma does best, only training can show: gammadoctor sweep.")


def weights_chart(gamma: float, task: Task) -> Chart:
    """The weight of a reward against its delay."""
    horizon = effective_horizon(gamma)
    reach = max(
        3000.0, 8 * min(horizon, 1e7), 2 * (task.episode_length or 0), 2 * (task.delay or 0)
    )
    steps = np.geomspace(1, reach, 240)
    with np.errstate(under="ignore"):
        lines = [Line(steps, gamma**steps, f"γ {literal(gamma)}")]
        lines.append(
            Line(steps, 1 / (1 + steps / horizon), "hyperbolic, for comparison", 0, Style.DASHED)
        )
        others = (each for each in enumerate((0.9, 0.99, 0.999), 1) if each[1] != gamma)
        lines += [Line(steps, other**steps, literal(other), colour) for colour, other in others]
    marks = [
        (x, text)
        for x, text in ((task.episode_length, "episode ends"), (task.delay, "reward"))
        if x
    ]
    return Chart(
        "Weight of a reward, by how late it comes", lines, "steps", marks=marks, log_x=True
    )


def winners(traces: Sequence[Trace], reigns: Sequence[Reign]) -> list[str]:
    """A sentence for each range of gamma."""
    said = []
    for reign in reigns:
        low, high = gamma_text(reign.low), gamma_text(reign.high)
        where = f"From γ {low} to {high}"
        if reign.low == 0 or reign.high == 1:
            where = (
                "At every γ"
                if len(reigns) == 1
                else f"Below γ {high}"
                if reign.low == 0
                else f"Above γ {low}"
            )
        names = " and ".join(f"“{traces[index].name}”" for index in reign.winners)
        said.append(f"{where}, {names} {'wins' if len(reign.winners) == 1 else 'tie'}.")
    return said


def of_contest(
    traces: Sequence[Trace], reigns: Sequence[Reign], gammas: Sequence[float]
) -> Iterator[Block]:
    yield from map(Paragraph, winners(traces, reigns))
    yield Heading("Returns")
    rows = [
        (trace.name, *(f"{value:.4g}" for value in trace.values(np.array(gammas))))
        for trace in traces
    ]
    yield Table(("Trace", *(f"γ {literal(gamma)}" for gamma in gammas)), rows)


def contest_json(
    traces: Sequence[Trace], reigns: Sequence[Reign], gammas: Sequence[float]
) -> dict[str, Any]:
    return {
        "crossovers": [reign.high for reign in reigns[:-1]],
        "ranges": [{"from": r.low, "to": r.high, "winners": list(r.winners)} for r in reigns],
        "gammas": list(gammas),
        "traces": [
            {
                "name": t.name,
                "repeats": bool(len(t.loop)),
                "returns": t.values(np.array(gammas)).tolist(),
            }
            for t in traces
        ],
    }


def contest_lines(traces: Sequence[Trace], end: float) -> list[Line]:
    """Each trace's return, up to a gamma of `end` nines."""
    x: Floats = np.linspace(0, end, 200)
    return [
        Line(x, trace.values(1 - 10**-x), trace.name, colour) for colour, trace in enumerate(traces)
    ]
