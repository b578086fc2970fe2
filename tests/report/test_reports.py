"""Thinning hides nothing, and users' text stays text."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gammadoctor
from gammadoctor.report import as_csv, charts, svg
from gammadoctor.report.formats import FORMATS
from gammadoctor.report.thinning import Thinner
from tests.events import diagnosed, ramp, write


def test_twenty_spikes_survive_in_a_hundred_thousand_points():
    y, places = np.zeros(100_000), np.linspace(4000, 99_999, 20).astype(int)
    y[places], y[places[3] + 1] = 100 + np.arange(20), np.nan
    shown = Thinner(np.arange(100_000.0), y).thin(0, 99_999, 600)
    assert set(y[places]) <= set(shown.y)
    assert len(shown.x) <= 4 * 602
    assert shown.gaps.tolist() == [places[3] + 1]


def test_lone_points_become_dots_and_nans_marks():
    shown = Thinner(np.arange(50.0), np.where(np.arange(50) % 5, np.nan, 1.0)).thin(0, 49, 600)
    assert (len(shown.dots), len(shown.gaps)) == (10, 40)


@given(st.integers(0, 999), st.integers(1, 60), st.floats(0, 0.5), st.floats(0.51, 1))
def test_at_any_zoom_the_extremes_in_view_are_drawn(seed, columns, left, right):
    random = np.random.default_rng(seed)
    x, y = (
        np.sort(random.random(2000) ** 4),
        np.where(random.random(2000) < 0.01, np.nan, random.standard_cauchy(2000)),
    )
    shown, inside = Thinner(x, y).thin(left, right, columns), y[(x >= left) & (x <= right)]
    assert (
        {np.nanmin(inside), np.nanmax(inside)} <= set(shown.y)
        if np.isfinite(inside).any()
        else len(shown.y) < 9
    )
    assert bool(len(shown.gaps)) == np.isnan(inside).any()


@given(
    st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=40), st.integers(1, 15)
)
def test_smoothing_is_the_mean_of_each_window(values, width):
    wanted = [
        np.nan if v != v else np.nanmean(values[max(0, n - width // 2) : n - width // 2 + width])
        for n, v in enumerate(values)
    ]
    assert charts.smoothed(np.array(values), width) == pytest.approx(wanted, nan_ok=True, abs=1e-6)


def test_a_tag_is_never_markup_or_a_control_sequence(tmp_path):
    tag = "reward <img src=x> [a](b) \x1b[2J"
    diagnosis = diagnosed(tmp_path, {tag: np.arange(30.0)})
    html = FORMATS["html"]([diagnosis])
    assert "<img" not in html and "&lt;img src=x&gt;" in html and "<script" not in html
    assert "<img" not in (markdown := FORMATS["markdown"]([diagnosis])) and "\\[a\\]" in markdown
    assert "\x1b" not in FORMATS["text"]([diagnosis])
    figure = ElementTree.fromstring(svg.render(charts.of_return(diagnosis)))
    assert any("<img src=x>" in text for text in figure.itertext())


def test_a_tag_is_never_a_formula(tmp_path):
    tags = ["=1+1", 'a,"b"\nc', "@x"]
    write(tmp_path, [event for tag in tags for event in ramp([1], tag, -2)])
    rows = list(csv.DictReader(io.StringIO("".join(as_csv.scalars(gammadoctor.read(tmp_path))))))
    assert [(row["tag"], row["value"]) for row in rows] == [
        ("'=1+1", "-2.0"),
        (tags[1], "-2.0"),
        ("'@x", "-2.0"),
    ]


def test_a_shared_report_does_not_name_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "homefolder"))
    diagnosis = diagnosed(tmp_path / "homefolder/PPO_1", {"reward": np.arange(30.0)})
    assert not any("homefolder" in FORMATS[form]([diagnosis]) for form in ("html", "markdown"))
