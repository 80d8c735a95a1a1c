"""--plot."""

from xml.etree import ElementTree

import pytest


def plot(neap, values, *arguments, operators=(), status=0):
    neap.env["COLUMNS"] = "40"
    neap.write("def.json", {"operators": list(operators)})
    return neap("run", "def.json", "--plot", *arguments, stdin=values, status=status)


def test_a_histogram_has_bars_in_proportion(neap):
    lines = plot(neap, ["a", "潮", "潮"], operators=[{"histogram": {}}]).stdout.splitlines()
    assert lines == [" a  " + "█" * 16 + "▌ 1", "潮  " + "█" * 33 + " 2"]


def test_a_keys_last_number_counts_and_negative_bars_go_left(neap):
    lines = plot(neap, [{"city": "a", "t": 5}, {"city": "b", "t": -1}, {"city": "a", "t": 1}]).stdout.splitlines()
    assert [line.index("█") for line in lines] == [20, 3]
    assert [line.split()[-1] for line in lines] == ["1", "-1"]


def test_a_series_is_a_line_with_axes(neap):
    *rows, _, labels = plot(neap, list(range(101))).stdout.splitlines()
    assert rows[0].startswith("100 ┤") and rows[-1].startswith("  0 ┤")
    ends = [len(row) for row in rows]
    assert ends == sorted(set(ends), reverse=True) and labels.split() == ["50", "100"]


def test_dates_are_marked_at_the_starts_of_months(neap):
    labels = plot(neap, [{"day": "2023-06-10", "n": 1}, {"day": "2025-06-10", "n": 2}]).stdout.splitlines()[-2]
    assert labels.split() == ["2024-01-01", "2025-01-01"]


def test_a_long_series_makes_a_small_picture_that_keeps_its_peak(neap):
    plot(neap, [1000 if n == 7777 else n % 2 for n in range(20_000)], "--output", "x.svg")
    path = ElementTree.parse(neap.folder / "x.svg").find("*[@class='series']").get("d")
    heights = [float(point.split()[1]) for point in path[1:].split("L")]
    assert len(heights) < 3000 and max(heights) - min(heights) > 250


@pytest.mark.parametrize(
    "values",
    [[], [5], [None, 2, 2], [1.7e308, -1.7e308], [5e-324, 0], [1e16, 1e16 + 2], [{"key": "<&\x1b", "value": 0}]],
)
def test_odd_values_can_be_plotted(neap, values):
    text = plot(neap, values).stdout
    assert text.strip() and "\x1b" not in text
    plot(neap, values, "--output", "x.svg")
    ElementTree.parse(neap.folder / "x.svg")


def test_what_has_no_number_is_a_bad_record(neap):
    assert 'cannot plot "x"' in plot(neap, [1, "x"], status=1).stderr


def test_plot_excludes_other_formats(neap):
    assert "--plot cannot be used with --timeline" in plot(neap, [1], "--timeline", status=2).stderr


def test_early_dates_are_dates(neap):
    labels = plot(neap, [{"day": "1950-06-10", "n": 1}, {"day": "1952-06-10", "n": 2}]).stdout.splitlines()[-2]
    assert labels.split() == ["1951-01-01", "1952-01-01"]
