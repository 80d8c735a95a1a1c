"""What is refused at load, and how the refusal reads."""

import json
import os

import pytest


def nested(depth):
    return [{"groupBy": {"key": "1", "operators": nested(depth - 1)}}] if depth else []


STAMPED = {"source": {"sequence": []}, "time": {"field": "t"}}
REFUSED = [
    ([{"delay": {"second": 1}}], "no parameter is named 'second'", "change it to 'seconds'"),
    ([{"delay": {}}], "the parameter 'seconds' (seconds) is required", "at: operators[0].delay"),
    ([{"delay": "5"}], "'seconds' must be a number, not \"5\"", "write it without quotes"),
    ([{"delay": -1}], "'seconds' cannot be negative", "at: operators[0].delay.seconds"),
    ([{"delay": 1e10}], "past the clock's range", ""),
    ([{"prefix": -1}], "'count' must be at least 0, not -1", ""),
    ([{"prefix": 2**63}], "'count' must be an integer", ""),
    ([{"count": 1}], "'count' takes no parameters", "write {}"),
    (["count"], "an operator is an object with one key", 'write {"count": {}}'),
    ([{"range": {}}], "'range' is a source, not an operator", ""),
    ([{"ewma": {}}], "no operator is named 'ewma'", "change it to 'stats.ewma'"),
    ([{"map": {}}], "map takes either 'expression' or 'fields'", ""),
    ([{"map": 2}], "must be an expression in a string", ""),
    ([{"map": "%d + value"}], "with %d, an expression has only integers", ""),
    ([{"histogram": {"width": 0}}], "'width' must be more than 0", ""),
    ([{"window": {"seconds": 1001, "every": 1}}], "at most 1,000", "operators[0].window.every"),
    ([{"window": {"seconds": 1, "gap": 1}}], "window takes either 'seconds'", ""),
    ([{"buffer": {"size": 1, "whenFull": "dropOldst"}}], "no choice for 'whenFull'", "change it to 'dropOldest'"),
    ([{"merge": {"with": {"operators": []}}}], "this stream has no input", "operators[0].merge.with"),
    ([{"merge": []}], "'with' names no stream", ""),
    ([{"merge": "missing.json"}], "cannot read missing.json: no such file", "def.json:"),
    ([{"merge": "./def.json"}], "includes itself", "def.json -> ./def.json"),
    ([{"groupBy": {"key": "1", "operators": [{"retry": 1}]}}], "retry cannot start its input again", ""),
    ([{"prefix": {"$param": "n"}}], "no parameter is named 'n'", "declare it in 'parameters'"),
    ([{"append": {"with": STAMPED}}], "append cannot start an input with 'time' late", ""),
    ([{"flatMap": {"with": STAMPED}}], "flatMap cannot start an input with 'time' late", ""),
    ([{"catch": {"with": STAMPED}}], "catch cannot start an input with 'time' late", ""),
    (STAMPED | {"operators": [{"retry": 1}]}, "retry cannot start an input with 'time'", ""),
    (nested(70), "nest deeper than the limit of 64", ""),
    ([{"zip": {"with": {"source": {"input": "b"}}}}], "input 'b' was not supplied", "--input b=FILE"),
    ({"time": {"field": "t", "parse": [{"count": {}}]}}, "'count' keeps state", "time.parse[0]"),
    ({"time": {"field": "t", "parse": [{"flatMap": {"operators": [{"delay": 1}]}}]}}, "'flatMap' keeps state", ""),
    ({"time": {"field": "t", "format": "%b %e %T"}}, "the 'format' has no year", ""),
    ({"time": {"field": "t", "unit": "sec"}}, "no choice for 'unit'", ""),
    ({"time": {"field": "t", "zone": "Mars/Olympus"}}, "Mars/Olympus", "time.zone"),
    ({"time": {"field": "t", "format": "%Y %V"}}, "%V can write a stamp but not read one", "time.format"),
    ({"time": ""}, "'field' is empty", ""),
    ({"bogus": None}, "no key is named 'bogus'", ""),
    ([{"merge": {"with": {"source": None}}}], "stream has no input", ""),
    ([{"replaceError": {"error": True}}], "no parameter is named 'error'", 'write {"value": {…}}'),
    ([{"merge": {"source": {"just": 1}}}], "no parameter is named 'source'", 'write {"with": {…}}'),
    ({"parameters": [{"name": "a", "type": "array", "max": 1, "default": [1, 2]}]}, "at most 1, not 2", "a[1]"),
    ({"parameters": [{"name": "a", "type": "array", "choices": ["ab"], "default": ["abc"]}]}, "no choice", "'ab'"),
    ({"parameters": [{"name": "f", "type": "expression", "default": "params.f(1)"}]}, "cannot call another", ""),
    ([{"records.lookup": {"table": {"file": "no.csv"}, "key": "1"}}], "cannot read no.csv", "lookup.table"),
    ([{"records.lookup": {"table": {"input": "t"}, "key": "1"}}], "input 't' was not supplied", "--input t=FILE"),
    ({"id": "first"}, "'id' must be a UUID", ""),
    ({"neap": 2, "novel": 1}, "this is version 2 of the format", "upgrade Neap"),
    ({"onError": "skipp"}, "no choice for 'onError'", "change it to 'skip'"),
    ({"stream": [1]}, 'must be an item, such as {"value": 1}', "stream[0]"),
    ({"operatorItem": "zip"}, "'zip' joins two streams or more", "--from"),
    ({"parameters": [{"name": "n", "type": "integer"}]}, "the parameter 'n' is required", "--param n=VALUE"),
    ('{"operators": [{"map": "1", "map": "2"}]}', "'map' is given twice", ""),
    ('[{"map": "1"}]', "a definition is an object, not an array", ""),
    ('{"operators": [,]}', "def.json:1:16: error: expected a JSON value", ""),
    ("// nothing\n", "the file is empty", ""),
]


@pytest.mark.parametrize(("definition", "problem", "more"), REFUSED, ids=[row[1] for row in REFUSED])
def test_a_wrong_definition_is_refused(neap, definition, problem, more):
    result = neap.run(definition, status=2)
    assert problem in result.stderr and more in result.stderr and not result.stdout


def test_check_reports_every_problem_with_its_line(neap):
    neap.write("a.json", '{ // é\n  "name": "é", "operators": [\n\t{"mapp": "value"},\n    {"modulus": 0},\n]}')
    assert neap("check", "a.json", status=2).stderr == (
        "a.json:3:3: error: no operator is named 'mapp'\n"
        '  |  {"mapp": "value"},\n'
        "  |   ^\n"
        "  at: operators[0].mapp\n"
        "  fix: change it to 'map'\n"
        "a.json:4:17: error: 'modulo' cannot be 0\n"
        '  |     {"modulus": 0},\n'
        "  |                 ^\n"
        "  at: operators[1].modulus.modulo\n"
        "  fix: use another integer\n"
    )


def test_check_needs_no_arguments_and_takes_each_of_an_array(neap):
    needy = {"parameters": [{"name": "n"}], "operators": [{"prefix": {"$param": "n"}}]}
    neap.write("a.json", [needy, {"operatorItem": "zip"}])
    neap("check", "a.json")
    neap.write("a.json", [needy, {"operators": [{"modulus": 0}]}])
    assert "at: [1].operators[0]" in neap("check", "a.json", status=2).stderr


def test_control_characters_in_a_message_stay_text(neap):
    result = neap.run([{"\x1b[2J": {}}], status=2)
    assert "\x1b" not in result.stderr and "\\u{1B}[2J" in result.stderr


def test_parameters_are_read_by_their_type(neap):
    declared = [{"name": "s", "type": "string"}, {"name": "n", "type": "integer", "min": 1}]
    declared += [
        {"name": "w", "type": "number", "optional": True},
        {"name": "of", "type": "expression", "default": "value"},
    ]
    definition = {
        "parameters": declared,
        "source": {"sequence": [[{"$param": "s"}], {"$param": "n"}]},
        "operators": [{"histogram": {"key": {"$param": "of"}, "width": {"$param": "w"}}}, {"map": "{value, params.s}"}],
    }
    counts = [{"key": 2, "count": 1}, {"key": ["007"], "count": 1}]
    assert neap.run(definition, "--param", "s=007", "--param", "n=2").values == [[counts, "007"]]
    assert "'n' must be at least 1" in neap.run(definition, "--param=s=", "--param=n=0", status=2).stderr
    assert "change it to 'of'" in neap.run(definition, "--param=s=", "--param=n=1", "--param=off=1", status=2).stderr


def test_expressions_see_data_and_expression_parameters_as_scripts_do(neap):
    declared = [{"name": "of", "type": "expression", "default": "value.n"}, {"name": "names", "type": "data"}]
    definition = {"parameters": declared, "onError": "skip", "operators": [{"map": "params.names[params.of(value)]"}]}
    neap.write("names.jsonl", '"one"\n"two"\n')
    assert neap.run(definition, "--param=names=names.jsonl", stdin=[{"n": 2}]).values == ["two"]
    assert "none.jsonl" in neap.run(definition, "--param=names=none.jsonl", stdin=[{"n": 2}], status=2).stderr


def test_a_definition_may_be_huge_but_not_endless(neap):
    assert neap.run([{"map": "value + 1"}, {"delay": 1}] * 5000, stdin=[0]).values == [5000]
    assert neap.run([{"prepend": {"with": {"source": {"just": 1}}}}] * 2000 + [{"sum": {}}]).values == [2000]
    assert "limit of 1024" in neap.run([{"collect": {}}] * 2000, status=1).stderr
    assert "16 MiB" in neap.run(json.dumps({"name": "x" * (16 << 20)}), status=2).stderr


def test_a_script_default_cannot_reach_outside_its_folder(neap):
    neap.write("secret.jsonl", "1\n")
    code = """return {parameters = {{name = 'd', type = 'data', default = '../secret.jsonl'}},
      on_start = function(ctx) return ctx.params.d end}"""
    neap.write("ops/a.lua", code)
    assert "is not allowed" in neap.run([{"lua": "ops/a.lua"}], status=2).stderr
    assert neap.run([{"lua": {"script": "ops/a.lua", "with": {"d": "secret.jsonl"}}}]).values == [[1]]


def test_check_reports_every_problem_of_time(neap):
    time = {"year": 1, "unit": "h", "lateness": -1, "idle": "x"}
    errors = neap.run({"time": time}, status=2).stderr
    assert all(f"at: time.{key}" in errors for key in time) and "needs a 'field'" in errors


def test_an_expression_parameter_sees_the_others(neap):
    declared = [{"name": "test", "type": "expression", "default": "value > params.n"}, {"name": "n", "default": 1}]
    for use in ({"$param": "test"}, "params.test(value)"):
        definition = {"parameters": declared, "operators": [{"filter": use}]}
        assert neap.run(definition, stdin=[1, 2, 3]).values == [2, 3]
        assert neap.run(definition, "--param=n=2", "--param=test=value < params.n", stdin=[1, 2, 3]).values == [1]
    code = """return {on_value = function(value, ctx) return ctx.params.f(value) end,
      parameters = {{name = 'f', type = 'expression', default = 'value + params.n'}, {name = 'n'}}}"""
    assert neap.run([{"lua": {"code": code, "with": {"n": 2}}}], stdin=[1]).values == [3]


TABLE = {"input": "t"}
LOOKUP = {"records.lookup": {"table": TABLE, "key": "value.k"}}
FIRST_ROW = "return {parameters = {{name = 'd', type = 'data'}}, on_value = function(_, c) return c.params.d[1] end}"


@pytest.mark.parametrize(
    "definition",
    [
        [LOOKUP],
        [{"flatMap": {"operators": [LOOKUP]}}],
        [{"lua": {"code": FIRST_ROW, "with": {"d": TABLE}}}],
        {"parameters": [{"name": "d", "type": "data", "default": TABLE}], "operators": [{"map": "params.d[1]"}]},
        {"time": {"field": "n", "parse": [LOOKUP]}},
    ],
)
def test_data_can_be_a_named_input(neap, definition):
    neap.write("t.csv", "k,n\n1,7\n")
    assert neap.run(definition, "--input=t=t.csv", "--threads=2", stdin=[{"k": 1}]).values == [{"k": 1, "n": 7}]


def test_what_can_be_read_only_once_does_not_start_again(neap):
    os.mkfifo(neap.folder / "pipe")
    retry = [{"modulus": 2}, {"retry": 1}]
    for path in ("/dev/stdin", "pipe"):
        assert "retry cannot start" in neap.run(retry, path, status=2).stderr
        assert "retry cannot start" in neap.run({"source": {"file": path}, "operators": retry}, status=2).stderr
    other = {"with": {"source": {"input": "x"}}}

    def run(operator, status):
        return neap.run({"source": {"just": 0}, "operators": [operator]}, "--input=x=-", stdin=[1], status=status)

    assert "flatMap cannot start" in run({"flatMap": other}, 2).stderr
    assert "groupBy cannot start" in run({"groupBy": {"key": "1", "operators": [{"merge": other}]}}, 2).stderr
    assert run({"append": other}, 0).values == [0, 1]
    assert run({"catch": other}, 0).values == [0]


def test_problems_of_several_from_name_that_flag(neap):
    for definition, problem in [({}, "several --from definitions"), (STAMPED, "--from cannot start an input")]:
        neap.write("a.json", definition)
        assert problem in neap.run([], "--from=a.json", "--from=a.json", status=2).stderr
