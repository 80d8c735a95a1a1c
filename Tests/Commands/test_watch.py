"""--watch: edits take effect between two records, and state is kept."""

import random
import threading
from contextlib import contextmanager

import pytest
from running import append, lines, live, replace, wait_for

SUM = {"scan": "acc + value"}
REFUSED = "the earlier version of def.json runs on"


def counter(result):
    return f"return function(value, ctx) ctx.state.n = (ctx.state.n or 0) + 1; return {result} end"


@contextmanager
def watching(neap, definition, *arguments):
    neap.write("def.json", {"operators": definition} if isinstance(definition, list) else definition)
    with live(neap, "run", "def.json", "--watch", *arguments) as run:
        yield run


def test_a_hundred_reloads_under_load_count_every_record_once(neap):
    seeded = random.Random(1)
    totals = {"groupBy": {"key": "value.n % 3", "operators": [{"count": {}}]}}
    branches = {"branch": {"into": {"each": [], "total": [totals]}}}

    def script(version):
        return counter(f"{{n = value, count = ctx.state.n, version = {version}}}")

    neap.write("op.lua", script(0))
    with watching(neap, [{"lua": "op.lua"}, branches]) as run:
        sent, is_done = 0, threading.Event()

        def feed():
            nonlocal sent
            while not is_done.wait(0.002):
                run.send(*range(sent + 1, sent + 11))
                sent += 10

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            wait_for(lambda: run.values, "the run to begin")
            for version in range(1, 101):
                if seeded.random() < 0.5:
                    replace(neap, "op.lua", script(version))
                else:
                    before, after = ([{"filter": "true"}] * seeded.randrange(3) for _ in range(2))
                    replace(neap, "def.json", {"operators": [*before, {"lua": "op.lua"}, *after, branches]})
                run.expect_message("reloaded", count=version)
        finally:
            is_done.set()
            feeder.join()
        run.end()
        values = run.values
    records = [entry["value"] for entry in values if entry["key"] == "each"]
    assert [(record["n"], record["count"]) for record in records] == [(n, n) for n in range(1, sent + 1)]
    assert sum(entry["value"]["value"] for entry in values if entry["key"] == "total") == sent
    versions = [record["version"] for record in records]
    assert versions == sorted(versions)
    assert len(set(versions)) > 1


def grouped(*operators):
    return [{"groupBy": {"key": "0", "keep": "value", "operators": operators}}]


def branched(**branches):
    return [{"branch": {"into": branches}}, {"map": "value.key .. value.value"}]


def aggregated(**fields):
    return [{"aggregate": {"fields": fields}}]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([SUM], [{"filter": "value > 0"}, SUM], [11, 33, 36]),
        ([SUM], [{"scan": "acc - value"}], [11, 33, 30]),
        ([SUM], [{"scan": "value * 100"}, SUM], [11, 33, 333]),
        ([SUM], [], [11, 33, 3]),
        ([{"collect": 5}], [{"collect": 3}, {"map": "#value"}], [3]),
        (grouped(SUM), grouped({"map": "-value"}, SUM), [11, 33, 30]),
        (branched(a=[SUM]), branched(b=[SUM], a=[SUM]), ["a11", "a33", "b3", "a36"]),
        (branched(a=[SUM], b=[SUM]), branched(b=[SUM]), ["a11", "b11", "a33", "b33", "b36"]),
        (aggregated(a=[SUM]), aggregated(n=[{"count": {}}], a=[SUM]), [{"n": 1, "a": 36}]),
    ],
)
def test_operators_keep_their_state(neap, before, after, expected):
    with watching(neap, [{"print": {}}, *before]) as run:
        run.send(11, 22)
        run.expect_message("22")
        neap.write("def.json", {"operators": after})
        run.expect_message("reloaded")
        run.send(3)
        run.end()
        assert run.values == expected


FAILS_TO_START = {"lua": {"code": "return {on_start = function() error('no start') end}"}}
SENDS_AT_FINISH = {"lua": {"code": "return {on_value = function() end, on_finish = function() return 36 end}"}}
NOTHING = {"source": {"empty": {}}}


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ([{"sum": {}}], '{"operators": [', "def.json:1"),
        ([{"sum": {}}], {"operators": [{"summ": {}}]}, "change it to 'sum'"),
        ([{"sum": {}}], {"operators": [{"sum": {}}, FAILS_TO_START]}, "no start"),
        ([{"sum": {}}], {}, "the values that 'sum' holds would be lost"),
        (grouped({"sum": {}}), {}, "the values that 'sum' holds would be lost"),
        ([SENDS_AT_FINISH], {}, "the values that 'lua' holds would be lost"),
        ([{"sum": {}}], {"time": {"field": "ts"}, "operators": [{"sum": {}}]}, "event clock"),
        ([{"sum": {}}], {"operators": [{"sum": {}}, {"merge": {"with": {"source": {"input": "b"}}}}]}, "not supplied"),
        (
            [{"merge": {"with": NOTHING}}, {"sum": {}}],
            {"operators": [{"merge": {"with": [NOTHING, NOTHING]}}, {"sum": {}}]},
            "cannot gain or lose a stream",
        ),
    ],
)
def test_a_bad_edit_is_reported_and_the_old_version_runs_on(neap, before, after, message):
    with watching(neap, [{"print": {}}, *before]) as run:
        run.send(11, 22)
        run.expect_message("22")
        replace(neap, "def.json", after)
        run.expect_message(REFUSED)
        run.send(3)
        run.end()
        assert (run.values, run.errors.count(REFUSED)) == ([36], 1)
        assert message in run.errors


def test_a_script_that_is_written_after_the_edit_that_names_it(neap):
    with watching(neap, []) as run:
        run.send(1)
        run.expect([1])
        replace(neap, "def.json", {"operators": [{"lua": "later.lua"}]})
        run.expect_message(REFUSED)
        replace(neap, "later.lua", counter("-value"))
        run.expect_message("reloaded")
        run.send(2)
        run.expect([1, -2])


def test_an_edit_to_a_pack_or_to_a_module_of_it(neap):
    neap.write("Plugins/own/pack.json", {"name": "own", "version": "1.0.0", "operators": {"tally": "tally.lua"}})
    neap.write("Plugins/own/factor.lua", "return 1")
    neap.write("Plugins/own/tally.lua", "local factor = require 'factor' " + counter("ctx.state.n * factor"))
    with watching(neap, [{"own.tally": {}}]) as run:
        run.send(0)
        run.expect([1])
        replace(neap, "Plugins/own/factor.lua", "return 10")
        run.expect_message("reloaded")
        run.send(0)
        run.expect([1, 20])


def test_neap_do_watches_its_scripts(neap):
    neap.write("op.lua", counter("ctx.state.n"))
    with live(neap, "do", "lua", "op.lua", "--watch") as run:
        run.send(0)
        run.expect([1])
        replace(neap, "op.lua", counter("-ctx.state.n"))
        run.expect_message("reloaded")
        run.send(0)
        run.expect([1, -2])


def test_a_followed_file_is_not_read_again(neap):
    path = neap.write("in.jsonl", lines([1]))
    source = {"path": "in.jsonl", "follow": True}
    with watching(neap, {"source": {"file": source}}) as run:
        run.expect([1])
        replace(neap, "def.json", {"source": {"file": source | {"format": "jsonl"}}})
        run.expect_message("read again from its start")
        replace(neap, "def.json", {"source": {"file": source}, "operators": [{"map": "-value"}]})
        run.expect_message("reloaded")
        append(path, [2])
        run.expect([1, -2])
        assert run.errors.count("reloaded") == 1


def test_open_windows_and_an_input_on_its_own_clock_take_up_an_edit(neap):
    def stamped(expression):
        return {"operators": [{"print": {}}, {"map": {"fields": {"ts": "value", "n": expression}}}]}

    neap.write("stamped.json", stamped("1"))
    window = {"window": {"seconds": 100, "operators": [{"sum": "value.n"}]}}
    with watching(
        neap, {"time": {"field": "ts", "lateness": 5}, "operators": [window]}, "--from", "stamped.json"
    ) as run:
        run.send(11, 22)
        run.expect_message("22")
        replace(neap, "stamped.json", stamped("10"))
        run.expect_message("reloaded")
        run.send(20, 150)
        run.end()
        assert [entry["value"] for entry in run.values] == [12, 10]


def test_a_window_whose_length_is_edited_counts_each_record_once(neap):
    def windowed(seconds):
        window = {"seconds": seconds, "operators": [{"count": {}}]}
        return {"time": {"field": "ts"}, "operators": [{"print": {}}, {"window": window}]}

    with watching(neap, windowed(60)) as run:
        run.send({"ts": 1}, {"ts": 11})
        run.expect_message("11")
        replace(neap, "def.json", windowed(10))
        run.expect_message("reloaded")
        run.send(*({"ts": ts} for ts in (12, 25, 61, 75)))
        run.end()
        spans = [tuple(window.values()) for window in run.values]
        assert spans == [(10, 20, 1), (20, 30, 1), (0, 60, 2), (60, 70, 1), (70, 80, 1)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"sort": "value"}, {"sort": "-value"}),
        ({"histogram": {"width": 10}}, {"histogram": {"width": 3}}),
        ({"histogram": "value"}, {"histogram": "-value"}),
    ],
)
def test_keys_of_two_kinds_are_not_mixed(neap, before, after):
    with watching(neap, [{"print": {}}, {"filter": "value > 1"}, after]) as run:
        run.send(-7)
        run.expect_message("-7")
        replace(neap, "def.json", {"operators": [{"print": {}}, before]})
        run.expect_message("reloaded")
        run.send(22)
        run.expect_message("22")
        replace(neap, "def.json", {"operators": [{"print": {}}, after]})
        run.expect_message(REFUSED)
        assert "by another 'key'" in run.errors
