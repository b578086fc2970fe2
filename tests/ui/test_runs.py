"""The page of runs."""

import gc
import os
import shutil
import sys
import threading
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
)

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.logs import event_file
from gammadoctor.report.charts import Chart, Line
from gammadoctor.ui import exporting, main_window
from gammadoctor.ui.kit import errors, theme
from gammadoctor.ui.main_window import MainWindow
from gammadoctor.ui.runs import follower
from tests.diagnosis.test_causes import FALL, FLAT
from tests.diagnosis.test_trainings import log
from tests.events import frame, healthy_ppo, hparams, ramp, scalar, table, write

DEMO = resource("demo")


def names(page):
    return [entry.name for entry in page.table.rows]


def test_a_dropped_run_shows_its_verdict_fix_and_evidence(drop, qtbot):
    view = drop(DEMO / "pendulum-entropy-bonus").diagnosis
    assert view.isVisible() and "collapsed at 59.4k steps" in view.verdict.headline.text()
    assert [card.status.text() for card in view.cards] == [
        "✔ pass",
        "✔ pass",
        "✖ fail",
        "○ not logged",
    ]
    assert view.figure.plot.chart.shade[0] == 59_392
    qtbot.mouseClick(view.verdict.fix.copy, Qt.MouseButton.LeftButton)
    assert "ent_coef=0.0" in QApplication.clipboard().text()
    assert view.verdict.gamma.isReadOnly()


def test_files_can_be_dropped_or_chosen(window, drop, qtbot, monkeypatch):
    page = drop(*(DEMO / "mountaincar").glob("events*"))
    monkeypatch.setattr(
        QFileDialog, "getExistingDirectory", lambda *_: str(DEMO / "cartpole-healthy")
    )
    window.choose_folder()
    qtbot.waitUntil(lambda: "cartpole-healthy learned" in page.diagnosis.verdict.headline.text())
    assert names(page) == ["mountaincar", "cartpole-healthy"]


def test_a_drop_counts_wherever_it_lands(drop):
    page = drop(DEMO / "mountaincar")
    targets = page.diagnosis.figure.plot, page.diagnosis.details, page.list, page.filter
    for run, target in zip(sorted(DEMO.glob("cartpole-*")), targets, strict=True):
        assert run.name in names(drop(run, on=target))


def test_typing_gamma_diagnoses_again(drop, qtbot, tmp_path):
    write(tmp_path, table(healthy_ppo(ep_rew_mean=FLAT)))
    verdict = drop(tmp_path).diagnosis.verdict
    assert "assumed" in verdict.reach.text()
    qtbot.keyClicks(verdict.gamma, "0.5")
    qtbot.waitUntil(lambda: "gamma seems too low" in verdict.headline.text())
    qtbot.keyClicks(verdict.gamma, "x")
    assert "between 0 and 1" in verdict.reach.text()


def test_a_bad_drop_is_explained_and_a_bad_run_stops_nothing(window, drop, tmp_path):
    drop(tmp_path)
    assert "No TensorBoard log" in window.banner.text.text() and window.welcome.isVisible()
    write(tmp_path / "a", [b"rubbish" * 9])
    write(tmp_path / "b", ramp(range(9)))
    assert names(drop(tmp_path)) == ["b"]
    assert "damaged" in window.banner.text.text()


def test_loading_is_off_the_gui_thread_and_can_be_cancelled(window, drop, qtbot, monkeypatch):
    reached, go_on, update = threading.Event(), threading.Event(), event_file.EventFile.update

    def held(*arguments):
        reached.set()
        assert go_on.wait(30)
        update(*arguments)

    monkeypatch.setattr(event_file.EventFile, "update", held)
    page = drop(DEMO, wait=False)
    qtbot.waitUntil(reached.is_set, timeout=30_000)
    qtbot.mouseClick(window.desk.cancel, Qt.MouseButton.LeftButton)
    go_on.set()
    qtbot.waitUntil(lambda: not window.desk.isVisible(), timeout=30_000)
    assert names(page) == []


def test_a_spike_on_the_last_point_reaches_the_pixels(drop):
    plot, y = drop(DEMO / "mountaincar").diagnosis.figure.plot, np.zeros(100_000)
    y[[30_000, 99_999]], y[30_001] = 1, np.nan
    plot.show_chart(Chart(lines=[Line(np.arange(100_000.0), y)]))
    image = plot.grab().toImage()
    for x in (30_000, 99_999):
        at = plot.view.mapViewToScene(QPointF(x, 0.6)).toPoint()
        assert any(
            (c := image.pixelColor(at.x() + dx, at.y())).blue() > c.red() + 60
            for dx in range(-2, 3)
        )
    assert len(plot.gaps.data) == 1


def test_plots_are_linked_and_a_finding_zooms_to_its_evidence(drop, qtbot):
    view = drop(DEMO / "cartpole-learning-rate").diagnosis
    qtbot.keyClick(view.cards[1].plot, Qt.Key.Key_Plus)
    ranges = {tuple(plot.view.viewRange()[0]) for plot in view.plots}
    assert len(ranges) == 1 and np.ptp(ranges.pop()) < 70_000
    view.details.anchorClicked.emit(QUrl("0"))
    assert view.figure.plot.view.viewRange()[0][1] < 20_000


def test_triage_sorts_and_filters_and_keeps_the_selection(drop, qtbot):
    page = drop(DEMO)
    ranks = [entry.rank for entry in page.table.rows]
    assert ranks == sorted(ranks) and len(set(ranks)) == 3
    page.select((DEMO / "pendulum-normalised", 1, ""))
    page.triage.sortByColumn(5, Qt.SortOrder.DescendingOrder)
    assert names(page)[0] == "cartpole-reward-x1000"
    qtbot.keyClicks(page.filter, "pend learned")
    assert names(page) == [entry.name for entry in page.selected()] == ["pendulum-normalised"]


def test_compare_groups_seeds_and_a_click_finds_the_run(window, drop, qtbot, tmp_path):
    for seed in range(5):
        columns = healthy_ppo(ep_rew_mean=FALL) if seed < 2 else healthy_ppo()
        write(tmp_path / f"a-seed{seed}", [hparams(gamma=0.99, seed=seed), *table(columns)])
    write(tmp_path / "b", [hparams(gamma=0.5, seed=0), *table(healthy_ppo(ep_rew_mean=-900))])
    page = drop(tmp_path)
    window.show_view(2)
    plot = page.compare.figure.plot
    qtbot.waitUntil(lambda: len(plot.chart.lines) == 2)
    assert plot.chart.lines[0].label == "a (2 of 5 seeds diverged)" and plot.chart.lines[0].band
    assert page.compare.differences.item(0, 0).text() == "gamma"
    qtbot.mouseClick(
        plot.viewport(),
        Qt.MouseButton.LeftButton,
        pos=plot.view.mapViewToScene(QPointF(60_000, -900)).toPoint(),
    )
    assert page.selected()[0].name == "b"


def test_any_scalar_of_any_log_can_be_plotted_and_stays_text(window, drop, qtbot, tmp_path):
    write(
        tmp_path / ("<b>" if os.name == "posix" else "b"),
        [*ramp(range(99), "<img src=x>"), *ramp(range(99), "loss")],
    )
    view = drop(tmp_path).scalars
    window.show_view(3)
    view.list.selectAll()
    view.smoothing.setValue(60)
    qtbot.waitUntil(lambda: len(view.figure.plot.chart.lines) == 4)
    trace, index = view.figure.plot.read_out(50.2, 50)[0]
    assert (trace.line.y[index], index) == (50, 50)
    for each in window.findChildren(QLabel):
        assert each.textFormat() == Qt.TextFormat.PlainText or not any(
            tag in each.text() for tag in ("<img", "<b>")
        )


def test_a_tag_correction_is_remembered(window, drop, qtbot, tmp_path):
    write(tmp_path, table({"reward": FLAT, "mine": np.arange(60)}))
    page = drop(tmp_path)
    window.show_view(4)
    assert page.settings.sources["return"].text() == "▲ guessed"
    qtbot.keyClick(page.settings.choices["return"], Qt.Key.Key_Up)
    qtbot.waitUntil(lambda: page.selected()[0].diagnosis.outcome == "learned")
    assert gammadoctor.diagnose(tmp_path)[0].signals["return"].tag == "mine"


def test_live_runs_are_followed_and_turning_critical_is_announced(
    window, drop, qtbot, tmp_path, monkeypatch
):
    told = []
    monkeypatch.setattr(main_window, "notify", lambda *arguments: told.append(arguments[2]))
    monkeypatch.setattr(follower, "POLL_SECONDS", 0.05)
    grown = write(tmp_path / "a", table(healthy_ppo()))
    page = drop(tmp_path)
    with grown.open("ab") as file:
        file.write(frame(scalar("train/value_loss", 200_000, np.nan)))
    write(tmp_path / "b", table(healthy_ppo()))
    qtbot.waitUntil(
        lambda: names(page) == ["a", "b"] and "broke down" in page.diagnosis.verdict.headline.text()
    )
    assert len(told) == 1 and told[0].startswith("a broke down")


def test_every_export(window, drop, qtbot, saved_in):
    drop(DEMO)
    window.show_view(1)
    for kind in exporting.REPORTS:
        window.statusBar().clearMessage()
        window.export_report(kind)
        qtbot.waitUntil(lambda: "Saved 10 runs" in window.statusBar().currentMessage())
    window.show_view(0)
    for name in ("figure.png", "figure.svg"):
        window.export_figure(name)
    assert (saved_in / "report.html").read_text("utf-8").count("<svg") == 50
    assert "rollout/ep_rew_mean" in (saved_in / "figure.svg").read_text("utf-8")
    assert QImage(str(saved_in / "figure.png")).width() == 1800


def test_closing_frees_the_runs(window, drop, qtbot):
    page = drop(DEMO)
    for view in range(5):
        window.show_view(view)
        qtbot.wait(30)
    runs = [weakref.ref(entry.diagnosis.run) for entry in page.table.rows]
    window.close_runs()
    qtbot.waitUntil(lambda: gc.collect() is not None and not any(run() for run in runs))
    assert window.welcome.isVisible()


def test_theme_layout_and_recent_folders_are_restored(window, drop):
    drop(DEMO / "mountaincar").setSizes([300, 900])
    window.set_theme("dark")
    assert (
        window.runs.diagnosis.figure.plot.grab().toImage().pixelColor(1, 1).name()
        == theme.DARK.surface
    )
    sizes = window.runs.saveState()
    window.close()
    theme.apply("light")
    again = MainWindow()
    assert (theme.current(), again.runs.saveState()) == (theme.DARK, sizes)
    assert "mountaincar" in again.welcome._recent[0].text()
    again.close()
    again.deleteLater()


@pytest.mark.parametrize("page", ["Runs", "Probe", "Horizon", "Jobs"])
def test_every_page_fits_a_small_screen_and_names_its_controls(window, drop, page):
    drop(DEMO / "mountaincar")
    window.show_page(page)
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 680
    for kind in (QLineEdit, QComboBox, QAbstractSlider, QAbstractItemView, QPlainTextEdit):
        for control in window.findChildren(kind):
            inner = isinstance(control, QScrollBar | QHeaderView) or not control.isVisible()
            assert inner or control.accessibleName() or control.parent().accessibleName(), control


def test_an_unexpected_error_gives_a_dialog_and_the_app_carries_on(window, qtbot, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    reporter = errors.show_unexpected_errors(window)
    threading.Thread(target=lambda: 1 / 0).start()
    qtbot.waitUntil(lambda: reporter.box is not None)
    assert "ZeroDivisionError" in reporter.box.detailedText()
    reporter.box.reject()
    assert window.isVisible() and reporter.box is None


def test_a_likely_tag_is_picked_with_one_click(drop, qtbot, tmp_path):
    write(tmp_path, table({"a&b": np.arange(60.0), "loss": np.ones(60)}))
    view = drop(tmp_path).diagnosis
    (button,) = (each for each in view.verdict.candidates.buttons if each.isVisible())
    assert button.text() == "a&&b"
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: view.diagnosis.outcome == "learned")
    assert not view.verdict.candidates.isVisible()


def test_each_policy_has_a_row_and_its_evidence_a_plot(drop, tmp_path):
    rise = np.arange(60.0)
    columns = {"agent0/reward": rise, "agent1/reward": 0 * rise, "agent1/ep_length": np.ones(60)}
    write(tmp_path / "run", table(columns))
    page = drop(tmp_path)
    assert [each.name for each in page.table.rows] == ["run [agent1]", "run [agent0]"]
    evidence = page.diagnosis.evidence
    assert evidence.isVisible() and evidence.plot.chart.title == "Episode length"


def test_a_dropped_settings_file_is_attached_to_the_selected_run(drop, qtbot, tmp_path):
    write(tmp_path / "logs/a", table(healthy_ppo()))
    (tmp_path / "elsewhere").mkdir()
    (config := tmp_path / "elsewhere/notes.yaml").write_text("gamma: 0.9")
    page = drop(tmp_path / "logs")
    drop(config)
    qtbot.waitUntil(lambda: page.table.rows[0].diagnosis.horizon.gamma.value == 0.9)


def test_folders_of_one_training_become_one_row_and_a_deleted_run_goes(
    drop, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr(follower, "POLL_SECONDS", 0.05)
    log(tmp_path / "PPO_1", range(30), 0)
    log(tmp_path / "other", range(60), 5000)
    page = drop(tmp_path)
    log(tmp_path / "PPO_2", range(30, 60), 100)
    shutil.rmtree(tmp_path / "other")
    qtbot.waitUntil(lambda: [len(e.diagnosis.run.continued_in) for e in page.table.rows] == [1])
