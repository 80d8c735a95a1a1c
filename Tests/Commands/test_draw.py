"""neap draw."""

import json
import re
import signal
import unicodedata
from xml.etree import ElementTree

import pytest
from running import live

SVG = "{http://www.w3.org/2000/svg}"


def serial(*values, seconds=1):
    return [{"value": value, "operators": [{"delay": seconds}]} for value in values]


def draw(neap, definition, *arguments, **options):
    neap.write("def.json", definition)
    return neap("draw", "def.json", *arguments, **options)


def lanes(neap, definition, *arguments, **options):
    """Each lane as its indented name and its events, such as `1@2` for the value 1 at two seconds."""
    diagram = json.loads(draw(neap, definition, "--output-format", "json", *arguments, **options).stdout)

    def spell(event):
        mark = "|" if "finished" in event else "X" if "failed" in event else event.get("text", "!")
        return f"{mark}@{diagram['steps'][event['step']]['at']}"

    return [(">" * lane["depth"] + lane["name"], " ".join(map(spell, lane["events"]))) for lane in diagram["lanes"]]


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def test_text_has_a_lane_for_each_stage_on_one_axis(neap):
    neap.env["COLUMNS"] = "60"
    definition = {"name": "Odd", "stream": serial(1, 2, 3), "operators": [{"filter": "value ~= 2"}, {"delay": 1}]}
    assert draw(neap, definition).stdout.splitlines() == [
        "Odd",
        "",
        "stream             ────────(1)─────────(2)─(3)─┤",
        "filter value ~= 2  ────────(1)─────────────(3)─┤",
        "delay 1s           ────────────────(1)─────────────(3)─┤",
        "                   ─┬───────┬───────╒════───╒═══────╒═══",
        "                    0s      1s      2s      3s      4s",
    ]


def test_a_joined_stream_stands_just_before_its_join(neap):
    other = {"stream": serial("a", seconds=1.5), "operators": [{"map": "value:upper()"}]}
    assert lanes(neap, {"stream": serial(1, 2), "operators": [{"merge": {"with": other}}]}) == [
        ("stream", "1@1 2@2 |@2"),
        (">stream", '"a"@1.5 |@1.5'),
        (">map", '"A"@1.5 |@1.5'),
        ("merge", '1@1 "A"@1.5 2@2 |@2'),
    ]


def test_playground_files_are_joined(neap):
    neap.write("a.json", {"stream": serial(1)})
    neap.write("b.json", {"stream": serial(2, seconds=2)})
    found = lanes(neap, {"operatorItem": "zip"}, "--from", "a.json", "--from", "b.json")
    assert found == [("stream", "1@1 |@1"), (">stream", "2@2"), ("zip", "[1,2]@2 |@2")]


def test_groups_share_a_lane_and_branches_are_named(neap):
    operators = [
        {"groupBy": {"key": "value % 2", "keep": "value", "operators": [{"sum": {}}]}},
        {"aggregate": {"fields": {"n": [{"count": {}}]}}},
    ]
    assert lanes(neap, {"operators": operators}, stdin=[1, 2, 3])[1:] == [
        (">sum", "2@0 |@0 4@0 |@0"),
        ("groupBy", "2@0 4@0 |@0"),
        (">n: count", "2@0 |@0"),
        ("aggregate", '{"n":2}@0 |@0'),
    ]


def test_a_value_keeps_its_colour(neap):
    merge = {"merge": {"with": {"stream": serial(2, seconds=2)}}}
    definition = {"stream": serial(1), "operators": [merge, {"delay": 5}, {"map": "value * 2"}]}
    diagram = json.loads(draw(neap, definition, "--output-format", "json").stdout)
    assert [[event["colour"] for event in lane["events"][:2]] for lane in diagram["lanes"][2:]] == [[0, 1]] * 3


def test_a_failure_is_drawn_and_fails_the_command(neap):
    definition = {"stream": serial(1, "x"), "operators": [{"modulus": 2}]}
    result = draw(neap, definition, status=1)
    assert "✗" in result.stdout and "Failed: stream:2: modulus at operators[0]: expected an" in result.stdout
    draw(neap, definition, "--output", "x.svg", status=1)
    assert "Failed: stream:2: modulus" in (neap.folder / "x.svg").read_text()


def test_a_skipped_record_is_marked_in_its_lane(neap):
    definition = {"onError": "skip", "stream": serial("x", 3), "operators": [{"modulus": 2}]}
    assert lanes(neap, definition)[1] == ("modulus", "!@1 1@2 |@2")


@pytest.mark.parametrize(
    ("flags", "count", "note"),
    [([], 50, "Cut after value 50 of timer"), (["--limit", 3], 3, "value 3"), (["--until", 60], 60, "after 60 s")],
)
def test_an_endless_stream_is_cut_and_says_so(neap, flags, count, note):
    result = draw(neap, {"source": {"timer": 1}}, *flags)
    assert re.findall(r"\((\d+)\)", result.stdout) == [str(n) for n in range(count)]
    assert note in result.stdout and "--limit" in result.stderr
    assert max(map(width, result.stdout.splitlines())) <= 100


def test_a_stream_that_only_fails_again_is_cut(neap):
    assert "Cut after" in draw(neap, {"source": {"fail": "no"}, "operators": [{"retry": 10**15}]}).stdout


def test_until_ends_the_wait_on_the_real_clock(neap):
    assert "Cut after 0.05 s" in draw(neap, {"source": {"timer": 1000}}, "--clock", "real", "--until", 0.05).stdout


def test_a_stream_that_ends_at_the_limit_is_not_cut(neap):
    result = draw(neap, {"stream": serial(1, 2)}, "--limit", 2, "--until", 2)
    assert "Cut" not in result.stdout and result.stderr == ""


def test_event_time_is_shown_as_times_of_day(neap):
    records = [{"t": 1752580800 + seconds} for seconds in (0, 30, 90)]
    text = draw(neap, {"time": {"field": "t"}}, "--until", 60, stdin=records).stdout
    assert re.search(r"12:00:00 +12:00:30 +12:01:00\n", text) and "from 2025-07-15T12:00:00Z" in text


@pytest.mark.parametrize("definition", [{"time": {"field": "t"}}, {}, {"stream": serial(1, seconds=9e9)}])
def test_empty_and_very_long_streams_can_be_drawn(neap, definition):
    assert "┤" in draw(neap, definition).stdout
    ElementTree.fromstring(draw(neap, definition, "--output-format", "svg").stdout)


def test_wide_characters_keep_the_lanes_aligned(neap):
    definition = {"stream": serial("日本語", "🌊", "e\u0301"), "operators": [{"map": "#(value .. '潮')"}]}
    assert len({width(line) for line in draw(neap, definition).stdout.splitlines()[:2]}) == 1


def test_long_values_are_shortened(neap):
    text = draw(neap, {"stream": serial({f"k{n}": "x" * 99 for n in range(9)})}).stdout
    assert "k0: " in text and "… 5 more" in text and max(map(width, text.splitlines())) <= 100


def test_names_and_values_stay_text(neap):
    nasty = "<b>&]]>\x1b\x00\x85\u202e\uffff"
    definition = {
        "name": nasty,
        "stream": serial(nasty, {nasty: nasty}),
        "operators": [{"branch": {"into": {nasty: [{"count": {}}]}}}],
    }
    assert not set("\x1b\x00\x85\u202e") & set(draw(neap, definition).stdout)
    picture = ElementTree.fromstring(draw(neap, definition, "--output-format", "svg").stdout)
    tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert tags == {"svg", "title", "style", "rect", "text", "path", "g"}
    assert picture.find(SVG + "title").text.startswith("<b>&]]>")


@pytest.mark.parametrize(("output", "message"), [("def.json", "would overwrite"), ("x.png", "write an .svg file")])
def test_bad_outputs_are_refused(neap, output, message):
    assert message in draw(neap, {"stream": []}, "--output", output, status=2).stderr


def test_a_signal_draws_what_there_is(neap):
    neap.write("def.json", {"operators": [{"print": {}}]})
    with live(neap, "draw", "def.json") as run:
        run.send(77)
        run.expect_message("77")
        run.end(signal.SIGINT)
    assert re.search(r"\(77\).*Stopped", (neap.folder / "stdout").read_text(), re.DOTALL)


def test_a_mistake_leaves_a_good_picture(neap):
    good = neap.write("good.svg", "good")
    assert "cannot read typo" in draw(neap, {}, "typo", "--output", good, status=1).stderr
    assert "--follow" in draw(neap, {}, "typo", "--follow", "--output", good, status=2).stderr
    assert good.read_text() == "good"
