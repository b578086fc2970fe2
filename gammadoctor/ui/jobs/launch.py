"""The form that starts a corrected run, a trial or a sweep."""

import contextlib
import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidgetItem, QWidget

from gammadoctor import preferences, typed
from gammadoctor.discount.horizon import gamma_from
from gammadoctor.jobs.job import Job
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import literal
from gammadoctor.report import searches
from gammadoctor.runtime import interpreters
from gammadoctor.trials import arms, baseline, catalogue, launching, proposal
from gammadoctor.trials.proposal import Proposal
from gammadoctor.trials.request import (
    DEFAULT_BUDGET,
    DEFAULT_SEEDS,
    DEFAULT_STEPS,
    MOST_RUNS,
    Request,
)
from gammadoctor.ui.environment_form import EnvironmentForm, pairs
from gammadoctor.ui.jobs.command_form import CommandForm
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
    panel,
    row,
    set_tone,
    text_box,
    text_list,
    tooltip,
)

KINDS = {
    "cure": "Test fixes against the baseline",
    "search": "Find a fix by experiment",
    "train": "Train one run",
    "sweep": "Find the best gamma",
}
_TRAINERS = ("Your own command", "The built-in trainer, on a bare environment")
_NAME = Qt.ItemDataRole.UserRole


class _Cancelled(Exception):
    pass


class LaunchDialog(QDialog):
    """Lets the user edit a request, and launches it."""

    launched = Signal(str)  # The job's id.

    def __init__(self, parent: QWidget, request: Request) -> None:
        super().__init__(parent)
        self.setWindowTitle("Launch training")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._request, self._is_closed = request, False
        self._found = baseline.recovered(request.run) if request.run else baseline.Baseline()
        self.kind, self.trains_with = (
            choice("Kind of job", KINDS.values()),
            choice("Trainer", _TRAINERS),
        )
        self.where, self.command = EnvironmentForm(self), CommandForm(self)
        self._fill_in()
        self.trainer = TrainerForm(self, self.where)
        self.steps, self.seeds = field("Steps", hint="the command's own"), field("Seeds")
        self.settings = text_box(
            "Baseline settings",
            hint="As in your script. To change a setting for every arm, write name = value.",
        )
        self.settings.setToolTip(
            tooltip(f"One name = value a line. Names: {', '.join(catalogue.SETTINGS)}.")
        )
        self.fixes = text_list("Fixes")
        self.fixes.setWordWrap(True)
        self.own = field("Your own change", hint="or your own change: name=value, …")
        self.gammas = field("Gammas", hint="chosen for you; or list your own: 0.99, 0.95, …")
        self.budget = field("Budget of the search", str(request.budget or DEFAULT_BUDGET), width=60)
        self._budget_row = panel(row(self.budget, label("runs' worth of steps"), STRETCH))
        self.cost = label(wrap=True)
        self._changes, self._notes = (
            label(kind="heading"),
            label("\n".join(self._found.notes), "small", wrap=True),
        )
        self.message = label(kind="note", wrap=True)
        self.start = button("Start", self._start, "primary")
        self._starting = Background(self, self._started, self._fail)
        self._lay_out()
        self.kind.setCurrentIndex(list(KINDS).index("search" if request.search else request.kind))
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.trains_with.currentIndexChanged.connect(self._show_trainer)
        self.command.python_proposed.connect(self.where.propose)
        self.settings.textChanged.connect(self._list_fixes)
        for each in (self.steps, self.seeds, self.budget, self.gammas):
            each.textChanged.connect(self._show_cost)
        self.finished.connect(self._close)
        self._show_trainer()
        self._show_kind()
        needed = self.command.command if self._is_own else self.where.name
        (needed if self._is_own or not self.where.name.currentText() else self.start).setFocus()

    def request(self) -> Request:
        """Return what the form says."""
        steps, typed_in = self.steps.text().strip(), self._typed_settings()
        ticked = self._ticked()
        request = replace(
            self._request,
            kind=self._job_kind(),
            search=self._kind() == "search",
            budget=self._runs() if self._kind() == "search" else None,
            fixes=None if ticked == self._default and not self.own.text().strip() else ticked,
            changes=_parsed(self.own.text()) if self._kind() != "sweep" else {},
            gammas=[gamma_from(each) for each in re.findall(r"[^\s,;]+", self.gammas.text())]
            if self._kind() == "sweep"
            else (),
            steps=typed.whole_number(steps, "Steps", 1, 10**12) if steps else None,
            seeds=typed.whole_number(self.seeds.text(), "Seeds", 1, 200),
            python=self.where.interpreter(),
            host=self.where.server(),
            device=self.trainer.device.currentData(),
            cluster=self.trainer.cluster(),
        )
        if self._is_own:
            words, project = self.command.words(), self.command.project.text().strip()
            return replace(
                request, command=words, project=project, environment=None, settings=typed_in
            )
        usual = {**catalogue.DEFAULTS, **self._found.settings}
        changed = {k: v for k, v in typed_in.items() if k not in usual or usual[k] != v}
        return replace(request, command=(), environment=self.where.environment(), settings=changed)

    @property
    def _is_own(self) -> bool:
        return self.trains_with.currentIndex() == 0

    def _fill_in(self) -> None:
        """Begin with the user's own command wherever there may be one."""
        request, found = self._request, self._found
        given = (
            Environment(request.environment)
            if isinstance(request.environment, str)
            else request.environment
        )
        self.where.set_environment(given or Environment(found.env, {}, found.max_episode_steps))
        proposed = proposal.for_run(request.run) if request.run else None
        if request.command:
            proposed = Proposal(request.project or ".", request.command, request.python or "", True)
        if proposed:
            self.command.show_proposal(proposed)
        is_own = proposed or (request.run and (found.stands_in_for or not found.env))
        self.trains_with.setCurrentIndex(0 if is_own and not given else 1)
        if request.host:
            self.where.set_server(request.host)
            self.where.set_interpreter(request.python or "python3")
            return
        with contextlib.suppress(InputError):
            fits = (
                request.python if request.python and interpreters.can_train(request.python) else ""
            )
            self.where.set_interpreter(
                (proposed and proposed.python)
                or fits
                or interpreters.named(None, for_training=True)
            )

    def _lay_out(self) -> None:
        found, bare = self._found, self.where.rows()
        said = "The log does not name its environment: please enter it."
        if found.env:
            said = "This name was read from the log. Starting will import it, so check it first."
        if self._request.run and not self._request.environment:
            hint = label(said, "small", wrap=True)
            set_tone(hint, "" if found.env and ":" not in found.env else "warn")
            bare.insert(1, ("", hint))
        own = self.command.rows()
        budget = row((self.steps, 2), label("steps, on"), (self.seeds, 1), label("seeds"))
        self._form = form(
            ("Job", self.kind),
            ("Train with", self.trains_with),
            *own,
            *bare,
            *self.where.machine_rows(),
            *self.trainer.rows(),
            ("Each run", budget),
            ("Budget", self._budget_row),
            ("", self.cost),
        )
        self._own_rows = range(2, 2 + len(own))
        self._bare_rows = range(self._own_rows.stop, self._own_rows.stop + len(bare))
        right = column(
            self._changes,
            (self.fixes, 2),
            self.own,
            self.gammas,
            label("Baseline", "heading"),
            (self.settings, 3),
            self._notes,
            spacing=5,
        )
        layout = column(
            (row((column(self._form, STRETCH), 1), (right, 1), spacing=18), 1),
            row((self.message, 1), button("Cancel", self.reject), self.start),
        )
        layout.setContentsMargins(16, 16, 16, 14)
        self.setLayout(layout)
        self.resize(980, 520)

    def _show_trainer(self) -> None:
        is_own, request = self._is_own, self._request
        for number in (*self._own_rows, *self._bare_rows):
            self._form.setRowVisible(number, is_own == (number in self._own_rows))
        self._notes.setVisible(bool(self._found.notes) and not is_own)
        steps = request.steps or (None if is_own else self._found.steps or DEFAULT_STEPS)
        self.steps.setText(f"{steps:,}" if steps else "")
        self.settings.setPlainText(self._settings_text())
        self.trainer.needs_sb3 = not is_own
        self.trainer.ask()

    def _settings_text(self) -> str:
        found, given = self._found, self._request.settings
        settings = given if self._is_own else {**catalogue.DEFAULTS, **found.settings, **given}
        lines = []
        for name, value in settings.items():
            line = f"{name} = {literal(value)}"
            source = "" if name in given else " ".join(found.sources.get(name, "assumed").split())
            lines.append(f"{line:25} # {source}" if source else line)
        return "\n".join(lines)

    def _typed_settings(self) -> dict[str, Any]:
        return catalogue.checked(_parsed(re.sub(r"\s#.*", "", self.settings.toPlainText())))

    def _kind(self) -> str:
        return list(KINDS)[self.kind.currentIndex()]

    def _job_kind(self) -> str:
        return Request.of(self._kind()).kind

    def _runs(self) -> int:
        return typed.whole_number(self.budget.text(), "The budget", 2, MOST_RUNS)

    def _show_cost(self) -> None:
        """Say beforehand the most that a search will train."""
        kind, said = self._kind(), ""
        try:
            seeds = typed.whole_number(self.seeds.text(), "Seeds", 1, 200)
            steps = typed.whole_number(self.steps.text().strip() or 0, "Steps", 0, 10**12)
            if kind == "search":
                said = searches.budget_of("cure", self._runs(), seeds, steps)
            elif kind == "sweep" and not self.gammas.text().strip():
                said = searches.budget_of(kind, 0, seeds, steps)
        except InputError as error:
            said = str(error)
        self.cost.setText(said)

    def _show_kind(self) -> None:
        kind = self._kind()
        titles = {
            "cure": "Fixes to test; with none, they are found for you",
            "search": "To try first; the search chooses the rest",
            "train": "Changes to apply",
            "sweep": "Gammas",
        }
        self._changes.setText(titles[kind])
        self.gammas.setVisible(kind == "sweep")
        for each in (self.fixes, self.own):
            each.setVisible(kind != "sweep")
        self._form.setRowVisible(self._budget_row, kind == "search")
        self.seeds.setText(str(DEFAULT_SEEDS[self._job_kind()]))
        self._show_cost()
        self.fixes.clear()
        self._list_fixes()

    def _ticked(self) -> list[str]:
        items = (self.fixes.item(number) for number in range(self.fixes.count()))
        return [item.data(_NAME) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _list_fixes(self) -> None:
        try:
            settings = self._typed_settings()
            if self._is_own:
                settings = {**baseline.as_logged(self._request.run), **settings}
            else:
                settings = catalogue.complete({**self._found.settings, **settings})
        except InputError as error:
            self._say(str(error), "bad")
            return
        self._say("It runs in the background, and goes on if you close the window.", "")
        offered = arms.candidates(self._request.all_fixes, settings)
        self._default = [arm.name for arm in arms.best(offered, self._kind())]
        ticked = self._ticked() if self.fixes.count() else self._default
        self.fixes.clear()
        for arm in offered:
            diff = (
                f"{k}{f' {literal(settings[k])}' if k in settings else ''} → {literal(v)}"
                for k, v in arm.changes.items()
            )
            item = QListWidgetItem(f"{arm.name}: {', '.join(diff)}", self.fixes)
            item.setData(_NAME, arm.name)
            item.setCheckState(
                Qt.CheckState.Checked if arm.name in ticked else Qt.CheckState.Unchecked
            )

    def _start(self) -> None:
        try:
            self._asked = self.request()
        except InputError as error:
            self._say(str(error), "bad")
            return
        self.start.setEnabled(False)
        checking = "Starting your command once, to see how it trains…"
        self._say(checking if self._is_own else "Checking the environment…", "")
        self._starting.run(partial(launching.launch, self._asked, self._go_on))

    def _go_on(self) -> None:
        if self._is_closed:
            raise _Cancelled

    def _close(self) -> None:
        self._is_closed = True
        self.trainer.close()

    def _started(self, job: Job) -> None:
        if job.command and not job.project_is_there:
            python = "" if job.host else self._asked.python or ""
            proposal.remember(job.command.project, self._asked.command, python)
        elif not job.command:
            if not job.host:
                preferences.remember("python", job.python)
            self.where.remember()
        self.launched.emit(job.id)
        self.accept()

    def _fail(self, error: Exception) -> None:
        self.start.setEnabled(True)
        if isinstance(error, InputError):
            self._say(str(error), "bad")
        elif not isinstance(error, _Cancelled):
            raise error

    def _say(self, text: str, tone: str) -> None:
        self.message.setText(text)
        set_tone(self.message, tone)


def _parsed(text: str) -> dict[str, Any]:
    return {name: typed.value(value) for name, value in pairs(text)}
