"""The form that starts a corrected run, a trial or a sweep."""

import contextlib
import os
import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidgetItem, QWidget

from gammadoctor import preferences
from gammadoctor.discount.horizon import gamma_from
from gammadoctor.jobs import arms, catalogue, control, interpreters, typed
from gammadoctor.jobs.store import Arm, Job
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import literal
from gammadoctor.ui.environment_form import EnvironmentForm, pairs
from gammadoctor.ui.jobs.request import Request
from gammadoctor.ui.jobs.trainer_form import TrainerForm
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    button,
    choice,
    column,
    field,
    form,
    label,
    row,
    set_tone,
    text_box,
    text_list,
    tooltip,
)

KINDS = {
    "cure": "Test fixes against the baseline",
    "train": "Train one run",
    "sweep": "Sweep gamma",
}
_ARM = Qt.ItemDataRole.UserRole


class LaunchDialog(QDialog):
    launched = Signal(str)  # The job's id.

    def __init__(self, parent: QWidget, request: Request) -> None:
        super().__init__(parent)
        self.setWindowTitle("Launch training")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._request, found = request, request.baseline
        self.kind = choice("Kind of job", KINDS.values())
        self.where = EnvironmentForm(self)
        self.where.set_environment(
            request.environment or Environment(found.env, {}, found.max_episode_steps)
        )
        with contextlib.suppress(InputError):
            fits = request.python and interpreters.can_train(request.python)
            self.where.set_interpreter(
                request.python if fits else interpreters.named(None, for_training=True)
            )
        self.trainer = TrainerForm(self, self.where)
        self.steps, self.seeds = field("Steps", f"{found.steps or 100_000:,}"), field("Seeds", "3")
        self.settings = text_box("Baseline settings", self._settings_text())
        self.settings.setToolTip(
            tooltip(f"One name = value a line. Names: {', '.join(catalogue.SETTINGS)}.")
        )
        self.fixes = text_list("Fixes")
        self.fixes.setWordWrap(True)
        self.own = field("Your own change", hint="or your own change: name=value, …")
        self.gammas = field("Gammas", "0.99, 0.95, 0.9")
        self._changes = label(kind="heading")
        self.message = label(kind="note", wrap=True)
        self.start = button("Start", self._start, "primary")
        self._starting = Background(self, self._started, self._fail)
        self._lay_out()
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.kind.setCurrentIndex(list(KINDS).index(request.kind))
        self.settings.textChanged.connect(self._list_fixes)
        self.finished.connect(self.trainer.close)
        self._show_kind()
        self.trainer.ask()
        (self.start if self.where.name.currentText() else self.where.name).setFocus()

    def job(self) -> Job:
        """What the form says."""
        kind, seeds = self._kind(), typed.whole_number(self.seeds.text(), "Seeds", 1, 200)
        job = Job(
            kind,
            self.where.environment(),
            self._baseline(),
            arms=(),
            steps=typed.whole_number(self.steps.text(), "Steps", 1, 10**12),
            seeds=list(range(seeds)),
            python=self.where.interpreter(),
            cwd=os.getcwd(),
            cluster=self.trainer.cluster(),
            notes=self._request.baseline.notes,
        )
        if kind == "sweep":
            return replace(
                job,
                arms=arms.for_gammas(
                    [gamma_from(g) for g in re.findall(r"[^\s,;]+", self.gammas.text())]
                ),
            )
        chosen = self._ticked()
        if own := _parsed(self.own.text()):
            chosen.append(Arm("custom", catalogue.checked(own)))
        if kind == "cure":
            return replace(job, arms=arms.with_baseline(chosen), planning=not chosen)
        together = Arm(
            "+".join(arm.name for arm in chosen),
            {k: v for arm in chosen for k, v in arm.changes.items()},
        )
        return replace(job, arms=[together] if chosen else arms.with_baseline([]))

    def _lay_out(self) -> None:
        found, rows = self._request.baseline, self.where.rows()
        said = "The log does not name its environment: please enter it."
        if found.env:
            said = "This name was read from the log. Starting will import it, so check it first."
        if found.sources and not self._request.environment:
            hint = label(said, "small", wrap=True)
            set_tone(hint, "" if found.env and ":" not in found.env else "warn")
            rows.insert(1, ("", hint))
        budget = row(self.steps, label("steps for each of"), self.seeds, label("seeds"))
        left = column(
            form(("Job", self.kind), *rows, *self.trainer.rows(), ("Budget", budget)), STRETCH
        )
        notes = label("\n".join(found.notes), "small", wrap=True)
        notes.setVisible(bool(found.notes))
        right = column(
            label("Baseline", "heading"),
            (self.settings, 3),
            notes,
            self._changes,
            (self.fixes, 2),
            self.own,
            self.gammas,
            spacing=5,
        )
        layout = column(
            (row((left, 1), (right, 1), spacing=18), 1),
            row((self.message, 1), button("Cancel", self.reject), self.start),
        )
        layout.setContentsMargins(16, 16, 16, 14)
        self.setLayout(layout)
        self.resize(980, 520)

    def _settings_text(self) -> str:
        found = self._request.baseline
        settings = {**catalogue.DEFAULTS, **found.settings}
        lines = {name: f"{name} = {literal(value)}" for name, value in settings.items()}
        sources = {
            name: found.sources.get(name, "" if name in found.settings else "assumed")
            for name in lines
        }
        return "\n".join(
            f"{line:25} # {' '.join(sources[name].split())}" if sources[name] else line
            for name, line in lines.items()
        )

    def _baseline(self) -> dict[str, Any]:
        return catalogue.complete(_parsed(re.sub(r"\s#.*", "", self.settings.toPlainText())))

    def _kind(self) -> str:
        return list(KINDS)[self.kind.currentIndex()]

    def _show_kind(self) -> None:
        kind = self._kind()
        titles = {
            "cure": "Fixes to test; with none, they are found for you",
            "train": "Changes to apply",
            "sweep": "Gammas; the others are judged against the first",
        }
        self._changes.setText(titles[kind])
        self.gammas.setVisible(kind == "sweep")
        for each in (self.fixes, self.own):
            each.setVisible(kind != "sweep")
        self.seeds.setText("1" if kind == "train" else "3")
        self._list_fixes()

    def _ticked(self) -> list[Arm]:
        items = (self.fixes.item(number) for number in range(self.fixes.count()))
        return [item.data(_ARM) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _list_fixes(self) -> None:
        try:
            settings = self._baseline()
        except InputError as error:
            self._say(str(error), "bad")
            return
        self._say("It runs in the background, and goes on if you close the window.", "")
        offered = arms.candidates(self._request.fixes, settings)
        chosen = self._ticked() if self.fixes.count() else arms.chosen(offered, (), most=1)
        ticked = [arm.name for arm in chosen]
        self.fixes.clear()
        for arm in offered:
            diff = (
                f"{k}{f' {literal(settings[k])}' if k in settings else ''} → {literal(v)}"
                for k, v in arm.changes.items()
            )
            item = QListWidgetItem(f"{arm.name}: {', '.join(diff)}", self.fixes)
            item.setData(_ARM, arm)
            item.setCheckState(
                Qt.CheckState.Checked if arm.name in ticked else Qt.CheckState.Unchecked
            )

    def _start(self) -> None:
        try:
            job = self.job()
        except InputError as error:
            self._say(str(error), "bad")
            return
        self.start.setEnabled(False)
        self._say("Checking the environment…", "")
        self._starting.run(partial(control.launch, job, self.trainer.device.currentData()))

    def _started(self, job: Job) -> None:
        preferences.remember("python", job.python)
        self.where.remember()
        self.launched.emit(job.id)
        self.accept()

    def _fail(self, error: Exception) -> None:
        self.start.setEnabled(True)
        if not isinstance(error, InputError):
            raise error
        self._say(str(error), "bad")

    def _say(self, text: str, tone: str) -> None:
        self.message.setText(text)
        set_tone(self.message, tone)


def _parsed(text: str) -> dict[str, Any]:
    return {name: typed.value(value) for name, value in pairs(text)}
