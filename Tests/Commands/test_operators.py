"""What the built-in operators do at their edges. Each one's plain use is its example in the reference."""

import pytest


def serial(*items, operators=(), end=None):
    """Emits each (time, value), and finishes with the last or at `end`."""
    times = [0] + [at for at, _ in items]
    stream = [
        {"value": value, "operators": [{"delay": at - before}]}
        for (at, value), before in zip(items, times, strict=False)
    ]
    if end:
        stream.append({"value": 0, "operators": [{"delay": end - times[-1]}, {"filter": "false"}]})
    return {"stream": stream, "operators": list(operators)}


def sequence(*values):
    return {"source": {"sequence": list(values)}}


def span(start, end, value):
    return {"start": start, "end": end, "value": value}


def bins(*pairs):
    return [[{"key": key, "count": count} for key, count in pairs]]


VALUES = {
    "select takes a whole parent once": (
        [{"select": ["u.a", "u", "x.y"]}],
        [{"u": {"b": 1, "a": 2}, "x": 3}],
        [{"u": {"b": 1, "a": 2}}],
    ),
    "select finds a key with dots": (
        [{"select": ["a.b", "a.c"]}],
        [{"a": {"c": 1}, "a.b": 2}],
        [{"a": {"c": 1}, "a.b": 2}],
    ),
    "set keeps a field's place": (
        [{"set": {"field": "a.b", "expression": "9"}}],
        [{"a": {"b": 1, "c": 2}, "d": 3}, {"a": None}, {"a.b": 1}],
        [{"a": {"b": 9, "c": 2}, "d": 3}, {"a": {"b": 9}}, {"a.b": 9}],
    ),
    "removing makes no parents": (
        [{"set": {"field": "a.b", "expression": "nil"}}],
        [{}, {"a": {"b": 1}}],
        [{}, {"a": {}}],
    ),
    "bins on paper": ([{"histogram": {"width": 0.25}}], [-0.01, 1, 1.2, "x"], bins((-0.25, 1), (1.0, 2), ("x", 1))),
    "bins at the ends of the integers": (
        [{"histogram": {"width": 10}}],
        [-(2**63), 1e300],
        bins((-(2**63) - 2, 1), (1e300, 1)),
    ),
    "long integers stay apart": ([{"histogram": {}}], [2**64 + 1, 2**64], bins((2**64, 1), (2**64 + 1, 1))),
    "sort mixes kinds": ([{"sort": {}}], [[], "a", 1.5, None, True, -2], [None, True, -2, 1.5, "a", []]),
    "collect of nothing": ([{"collect": {}}], [], [[]]),
    "reduce of nothing": ([{"reduce": {"expression": "acc + value", "initialValue": 5}}], [], [5]),
    "flatMap of nothing": ([{"flatMap": "value.l"}], [{}, {"l": None}, {"l": [1]}], [1]),
    "an inner stream that is ready comes whole": (
        [{"switchToLatest": {"with": sequence("a", "b")}}],
        [1, 2],
        list("abab"),
    ),
    "retry inside flatMap": (
        [{"flatMap": {"expression": "value", "operators": [{"modulus": 5}, {"retry": 1}, {"replaceError": 0}]}}],
        [[1, "x"], [2]],
        [1, 1, 0, 2],
    ),
    "ready sources take turns": (
        [{"merge": [sequence("a", "b")]}, {"merge": [sequence("x")]}],
        [1, 2, 3],
        [1, "a", "x", 2, "b", 3],
    ),
    "prepend inside a group": (
        [{"groupBy": {"key": "value", "keep": "value", "operators": [{"prepend": [sequence(0)]}]}}],
        [1, 1],
        [0, 1, 1],
    ),
    "nested groups see the nearest key": (
        [
            {
                "groupBy": {
                    "key": "1",
                    "keep": "value",
                    "operators": [
                        {
                            "groupBy": {
                                "key": "2",
                                "keep": "value",
                                "operators": [
                                    {"window": {"seconds": 1, "operators": [{"map": "key"}]}},
                                    {"map": "value.value"},
                                ],
                            }
                        },
                        {"map": "value * 10 + key"},
                    ],
                }
            }
        ],
        [0],
        [21],
    ),
    "the playground compares": ([{"map": "NOT %d * 2 > 4 || %d = 9"}], ["2", 3, "x", 9], [True, False, True]),
    "a comment is not the playground's": ([{"map": "value --[[ %d ]] % 2 -- %d"}], [3], [1]),
}


@pytest.mark.parametrize(("operators", "given", "expected"), VALUES.values(), ids=VALUES)
def test_values(neap, operators, given, expected):
    assert repr(neap.run(operators, "--input-format", "jsonl", stdin=given).values) == repr(expected)


TIMELINES = {
    "ties fire as they were scheduled": (
        serial((1, "a"), (2, "b"), operators=[{"merge": [serial((1, "x")), serial((2, "y"))]}]),
        [(1, "a"), (1, "x"), (2, "y"), (2, "b"), 2],
    ),
    "a value on the edge opens the next window": (
        serial((0, "a"), (5, "b"), operators=[{"window": 5}]),
        [(5, span(0, 5, ["a"])), (5, span(5, 10, ["b"])), 5],
    ),
    "a value at a session's end starts another": (
        serial((1, "a"), (3, "b"), operators=[{"window": {"gap": 2}}]),
        [(3, span(1, 3, ["a"])), (3, span(3, 5, ["b"])), 3],
    ),
    "windows may leave gaps": (
        serial((1, "a"), (3, "b"), (5.5, "c"), operators=[{"window": {"seconds": 2, "every": 5}}]),
        [(2, span(0, 2, ["a"])), (5.5, span(5, 7, ["c"])), 5.5],
    ),
    "a window that ended itself drops the rest": (
        serial((1, "a"), (2, "b"), (6, "c"), operators=[{"window": {"seconds": 5, "operators": [{"first": {}}]}}]),
        [(1, span(0, 5, "a")), (6, span(5, 10, "c")), 6],
    ),
    "an expired group may linger beside its successor": (
        serial(
            (1, "a"),
            (4, "a"),
            operators=[
                {"groupBy": {"key": "value", "expire": 2, "keep": "value", "operators": [{"count": {}}, {"delay": 5}]}}
            ],
        ),
        [(8, 1), (9, 1), 9],
    ),
    "prepend starts its input late": (
        serial((1, "a"), operators=[{"prepend": [serial((2, "x")), serial((3, "y"))]}]),
        [(2, "x"), (5, "y"), (6, "a"), 6],
    ),
    "maxConcurrent queues": (
        sequence(1, 2, 3) | {"operators": [{"flatMap": {"maxConcurrent": 2, "operators": [{"delay": 1}]}}]},
        [(1, 1), (1, 2), (2, 3), 2],
    ),
    "retry pauses": (
        serial(
            (1, 1), (2, "x"), operators=[{"modulus": 2}, {"retry": {"count": 1, "seconds": 10}}, {"replaceError": 0}]
        ),
        [(1, 1), (13, 1), (14, 0), 14],
    ),
    "throttle can keep the first": (
        serial((1, "a"), (2, "b"), (3, "c"), end=20, operators=[{"throttle": {"seconds": 5, "latest": False}}]),
        [(1, "a"), (6, "b"), 20],
    ),
}


@pytest.mark.parametrize(("definition", "expected"), TIMELINES.values(), ids=TIMELINES)
def test_timelines(neap, definition, expected):
    events = neap.run(definition, "--timeline").values
    assert [(event["at"], event["value"]) if "value" in event else event["at"] for event in events] == expected


def test_the_real_clock_keeps_exact_time_for_items(neap):
    neap.write("a.json", serial((0.05, "a"), (0.1, "b")))
    assert neap("run", "a.json", "--timeline").stdout == (
        '{"at":0.05,"value":"a"}\n{"at":0.1,"value":"b"}\n{"at":0.1,"finished":true}\n'
    )


BAD = {
    "a held value keeps its line": ([{"sort": {}}, {"modulus": 2}], [2, 0.5, 1], "in.jsonl:2: modulus at operators[1]"),
    "a delayed one too": ([{"delay": 1}, {"modulus": 2}], [2, 0.5, 1], "in.jsonl:2: modulus"),
    "an aggregate has its last contributor's": ([{"sum": {}}, {"modulus": 2}], [0.5, 1, 1], "in.jsonl:3: modulus"),
    "inside a group": (
        [{"groupBy": {"key": "1", "operators": [{"sum": {}}]}}],
        [1, "x"],
        "in.jsonl:2: sum at operators[0].groupBy.operators[0]",
    ),
    "a sum past the doubles": (
        [{"sum": {}}],
        [1e308, 1e308],
        "in.jsonl:2: sum at operators[0]: the result is NaN or infinity",
    ),
    "a key that is no JSON": ([{"groupBy": {"key": "0 / value", "operators": []}}], [0], "NaN"),
    "a parent that is no object": (
        [{"set": {"field": "a.b", "expression": "1"}}],
        [{"a": 1}],
        "an object on the way to 'a.b'",
    ),
    "past the clock": ([{"delay": 9e9}, {"delay": 9e9}], [1], "past the clock's range"),
    "the playground overflows": ([{"map": "%d / -1"}], [-(2**63)], "does not fit"),
    "the playground divides by zero": ([{"map": "1 / %d"}], [0], "division by zero"),
}


@pytest.mark.parametrize(("operators", "given", "message"), BAD.values(), ids=BAD)
def test_bad_records(neap, operators, given, message):
    neap.write("in.jsonl", "".join(f"{value!r}\n".replace("'", '"') for value in given))
    assert message in neap.run(operators, "in.jsonl", status=1).stderr
    assert "skipped 1 record" in neap.run({"onError": "skip", "operators": operators}, "in.jsonl").stderr


def test_playground_joins(neap):
    neap.write("all.json", [serial((1, "1"), (2, "2")) | {"name": "A"}, serial((1, "x")) | {"name": "B"}])
    join = {"operatorItem": "append"}
    assert neap.run(join, "--from", "all.json").values == ["1", "2", "x"]
    assert neap.run(join, "--from=all.json", "--pick=B", "--from=all.json", "--pick=A").values == ["x", "1", "2"]


def others(*values):
    return {"with": sequence(*values)}


INNER = [
    ([{"prepend": others("a")}], [[1], [2]], ["a", 1, "a", 2]),
    ([{"append": others("a")}], [[1], [2]], [1, "a", 2, "a"]),
    ([{"modulus": 2}, {"catch": others("bad")}], [[1], ["x"], [2]], [1, "bad", 0]),
    ([{"merge": others("a", "b")}], [[1, 2, 3], [4]], [1, "a", 2, "b", 3, 4, "a", "b"]),
    ([{"zip": {"with": {"source": {"range": {"from": 7, "to": 2**62}}}}}], [[1, 2], [3]], [[1, 7], [2, 8], [3, 7]]),
]


@pytest.mark.parametrize("name", ["flatMap", "switchToLatest"])
@pytest.mark.parametrize(("operators", "given", "expected"), INNER)
def test_an_inner_stream_gives_all_that_is_ready_before_the_next(neap, name, operators, given, expected):
    assert neap.run([{name: {"expression": "value", "operators": operators}}], stdin=given).values == expected


TIMER = {"with": {"source": {"timer": {"seconds": 1, "count": 3}}}}


@pytest.mark.parametrize(
    ("operator", "line"),
    [
        ({"sum": {}}, 2),
        ({"aggregate": {"fields": {"n": [{"count": {}}], "a": [{"first": {}}, {"delay": 1}]}}}, 3),
        ({"aggregate": {"fields": {"n": [{"sum": {}}]}}}, 2),
        ({"zip": TIMER}, 1),
        ({"combineLatest": TIMER}, 3),
    ],
)
def test_a_result_has_its_last_contributors_line(neap, operator, line):
    neap.write("in.jsonl", '1\n2\n"x"\n')
    fail = {"lua": {"code": "return function(_, ctx) ctx.fail('no') end"}}
    for flags in ([], ["--stats"]):
        result = neap.run({"onError": "skip", "operators": [operator, fail]}, "in.jsonl", *flags, status=1)
        assert f"in.jsonl:{line}: lua" in result.stderr


def test_a_bad_item_is_named(neap):
    assert "stream:2: modulus" in neap.run(serial((1, 1), (2, "x"), operators=[{"modulus": 2}]), status=1).stderr


def test_minus_signs(neap):
    assert neap.run([{"map": "%d--1"}, {"map": "1--(%d)"}, {"map": "value -- not %d"}], stdin=[1]).values == [3]
    assert neap.run([{"sum": {}}], stdin="-0\n1\n").stdout == "1\n"
