"""How the real window responds: starting, loading, panning, sliding, and over a long day.

usage: python benchmarks/window.py        (about three minutes; use xvfb-run without a screen)
"""

import gc
import subprocess
import sys
import time

import logs
import numpy as np
import psutil
from common import scratch_home
from PySide6.QtCore import QEventLoop, QTimer

from gammadoctor.folders import resource
from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.recording import Recording
from gammadoctor.report.probe_charts import Charts
from gammadoctor.ui import app
from gammadoctor.ui.main_window import MainWindow

FIRST_PAINT = """
import os, sys
from gammadoctor.cli.main import main
from gammadoctor.ui.welcome import Welcome
Welcome.paintEvent = lambda *_: os._exit("numba" in sys.modules)
main([])
"""


def wait(condition):
    """Run the event loop until the condition holds. Returns seconds, and the longest stall."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=1), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.timeout.disconnect()
    return ticks[-1] - ticks[0], np.diff(ticks).max()


def pause(seconds):
    end = time.perf_counter() + seconds
    return wait(lambda: time.perf_counter() > end)


def frames(change, count=100):
    """Median and worst milliseconds of a change, painting included."""
    times = []
    for number in range(count):
        began = time.perf_counter()
        change(number)
        for _ in range(2):
            app.QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
    return f"median {np.median(times):.1f} ms, worst {max(times):.1f} ms"


def megabytes():
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20


def opened(window, folder):
    window.close_runs()
    pause(0.05)
    window.open_paths([folder])
    view = window.runs.diagnosis
    return wait(
        lambda: not window.desk.opening and (view.figure.plot.chart.lines or not view.isVisible())
    )


def loading(window, scratch):
    times = [opened(window, run)[0] for run in sorted(resource("demo").iterdir()) if run.is_dir()]
    print(
        f"verdict of a dropped run: median {1000 * np.median(times):.0f} ms, worst "
        f"{1000 * max(times):.0f} ms"
    )
    for count in (2000, 20_000):
        seconds, stall = opened(window, logs.many(scratch / str(count), count))
        print(
            f"{count:,} runs: {seconds:.1f} s, longest stall {1000 * stall:.0f} ms, "
            f"{megabytes():.0f} MB"
        )


def panning(window, scratch):
    for count in (10**6, 10**7):
        seconds, stall = opened(
            window,
            logs.write(scratch / f"long{count}", logs.rows(count, tags=["rollout/ep_rew_mean"])),
        )
        print(
            f"a curve of {count:,} points: opens in {seconds:.2f} s, longest stall "
            f"{1000 * stall:.0f} ms"
        )
        for view, plot in (
            (3, window.runs.scalars.figure.plot),
            (0, window.runs.diagnosis.figure.plot),
        ):
            window.show_view(view)
            pause(1)

            def pan(number, plot=plot, end=10.0 * count):
                plot.move_to(number * end / 1000, (900 + number) * end / 1000)

            print(f"  panning nine tenths of it on {window.runs.tabs.tabText(view)}: {frames(pan)}")


def sliding(window):
    from gammadoctor.diagnosis.probe.survey import Survey

    window.show_page("Probe")
    rewards, never = np.random.default_rng(0).normal(size=10**6), np.zeros(1000, bool)
    episodes = Episodes(
        "random", rewards, np.arange(0, 10**6 + 1, 1000), never, never, np.ones((4, 8))
    )
    survey = Survey(Recording(Environment("Synthetic"), [episodes]))
    survey.at(0.99)
    window.probe.show_played((survey.recording, Charts(survey, survey.random)))
    pause(0.3)
    print(
        "probe slider over 1M steps: "
        f"{frames(lambda n: window.probe.results.gamma.slider.setValue(4 * n))}"
    )


def a_long_day(window, scratch):
    # An hour, at one in 2 s.
    live, rounds = (
        logs.write(scratch / "live", logs.rows(50, total=1850)),
        1800,
    )
    opened(window, live)
    for number in range(rounds):
        if number == 200:
            before = megabytes()
        with next(live.iterdir()).open("ab") as file:
            file.writelines(logs.rows(1, 50 + number, 1850))
        window.desk.follower.poll_now()
        wait(lambda n=number: window.runs.diagnosis.diagnosis.run.points == 10 * (51 + n))
    print(f"live updates 200 to {rounds}: {before:.0f} -> {megabytes():.0f} MB")
    for number in range(110):
        if number == 10:
            before, handles = megabytes(), psutil.Process().num_fds()
        opened(window, resource("demo"))
    print(
        f"100 open-and-close cycles: {before:.0f} -> {megabytes():.0f} MB, {handles} -> "
        f"{psutil.Process().num_fds()} open files"
    )


def main(scratch):
    times = []
    for _ in range(4):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True)
        times.append(time.perf_counter() - began)
    print(
        f"first paint, before Numba is loaded: {times[0]:.2f} s on the very first start, then "
        f"{min(times):.2f} s"
    )
    subprocess.run(
        [sys.executable, "-m", "gammadoctor", "diagnose", resource("demo")],
        capture_output=True,
        check=True,
    )
    app.start()
    sys.excepthook = sys.__excepthook__
    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    pause(3)
    a_long_day(window, scratch)
    sliding(window)
    panning(window, scratch)
    loading(window, scratch)
    window.close()


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)
