"""Scripts where they meet files, groups and threads."""

import pytest


def script(code, **arguments):
    return {"lua": {"code": code, "with": arguments}}


def grouped(operator, **options):
    return {"groupBy": {"key": "value", "keep": "value", "operators": [operator], **options}}


@pytest.mark.parametrize("module", ["linked", "up.secret"])
def test_require_follows_no_link_out_of_the_folder(neap, module):
    secret = neap.write("secret.lua", "return 'seen'")
    main = neap.write("ops/main.lua", f"return function() return require('{module}') end")
    (main.parent / "linked.lua").symlink_to(secret)
    (main.parent / "up").symlink_to(secret.parent)
    result = neap.run([{"lua": "ops/main.lua"}], stdin=[0], status=1)
    assert result.values == []
    assert "is not allowed" in result.stderr


def test_a_new_group_inherits_no_state(neap):
    counting = script("return function(_, ctx) ctx.state.n = (ctx.state.n or 0) + 1; return ctx.state.n end")
    stream = [{"value": key, "operators": [{"delay": gap}]} for key, gap in zip("aabab", [0, 1, 9, 1, 1], strict=True)]
    assert neap.run({"stream": stream, "operators": [grouped(counting, expire=5)]}).values == [1, 2, 1, 1, 2]


def test_a_group_with_state_and_a_timer_takes_its_share_of_the_limit(neap):
    """The default limit has room for a million, so a sixteenth of it has room for a sixteenth of that."""
    waiting = script("""return {
      on_value = function(value, ctx) ctx.state.first, ctx.state.n = value, 1; ctx.after(60, 'quiet') end,
      on_finish = function(ctx) return ctx.state.first + ctx.state.n - ctx.key end }""")
    definition = {"source": {"range": {"from": 1, "to": 62_500}}, "operators": [grouped(waiting), {"sum": {}}]}
    assert neap.run(definition, "--script-memory", 16).values == [62_500]


def test_data_and_the_key_reach_a_scripts_parameters(neap):
    naming = script(
        """return { parameters = {{name = 'rows', type = 'data'}, {name = 'of', type = 'expression'}},
          on_value = function(value, ctx) return ctx.params.rows[ctx.params.of(value)].name end }""",
        rows={"sequence": [{"name": "one"}, {"name": "two"}]},
        of="3 - key",
    )
    assert neap.run([grouped(naming)], stdin=[1, 2]).values == ["two", "one"]


def test_output_is_the_same_in_every_run(neap):
    shuffling = script("""return function()
      local set, items = {}, {}
      for i = 1, 2000 do set['k' .. math.random(1e6)] = i % 3 end
      for name, rank in pairs(set) do items[#items + 1] = {name = name, rank = rank} end
      table.sort(items, function(a, b) return a.rank < b.rank end)
      return neap.sha256(neap.json.encode(items)) end""")
    assert len({neap.run([shuffling], stdin=[0]).stdout for _ in range(4)}) == 1


@pytest.mark.parametrize("operator", ["removeDuplicates", "sort", "map", "histogram", "stats.frequencies"])
def test_ids_past_64_bits_stay_apart(neap, operator):
    ids = [2**64 - 1, 2**64 - 2]
    text = neap("do", operator, "value.user.ids[1]", stdin=[{"user": {"ids": [number]}} for number in ids]).stdout
    first, second = (text.index(str(number)) for number in ids)
    assert (first < second) == (operator in ["removeDuplicates", "map"])


def test_a_computed_number_does_not_take_the_spelling_of_its_input(neap):
    assert neap("do", "map", "value * 1.0", stdin="1e3\n1.50\n").stdout == "1000.0\n1.5\n"
    assert neap("do", "map", "value or 0", stdin="1e3\n1.50\n").stdout == "1e3\n1.50\n"
    assert neap("do", "scan", "math.max(acc, value)", stdin="1.50\n").stdout == "1.5\n"


@pytest.mark.parametrize("step", ["acc + value.a / value.b", "math.abs(acc) + value.a / value.b"])
def test_a_record_that_spoils_acc_is_the_only_one_skipped(neap, step):
    good, spoiling = {"a": 1, "b": 1}, {"a": 0, "b": 0}
    for operator, records, values in [
        ("scan", [good, spoiling, good], [1.0, 2.0]),
        ("scan", [good, {"a": 1, "b": 0}, good], [1.0, 2.0]),
        ("reduce", [good, spoiling, good], [2.0]),
    ]:
        result = neap.run({"onError": "skip", "operators": [{operator: step}]}, stdin=records)
        assert result.values == values
        assert "skipped 1 record" in result.stderr and "stdin:2" in result.stderr


@pytest.mark.parametrize(
    ("operator", "words"),
    [
        ({"filter": "value > params.levle"}, "change it to 'level'"),
        ({"map": "value.end"}, 'write ["end"] for .end'),
        ({"lua": {"code": "return setmetatable({}, {__index = {on_value = print}})"}}, "cannot have a metatable"),
        ({"lua": {"code": "return {parameters = {{name = 'n', max = math.huge}}}"}}, "at parameters[1].max"),
    ],
)
def test_what_could_only_go_wrong_later_is_refused_at_load(neap, operator, words):
    parameters = [{"name": "level", "optional": True}]
    neap.run({"parameters": parameters, "operators": [{"map": "params.level or value.params.other"}]})
    assert words in neap.run({"parameters": parameters, "operators": [operator]}, status=2).stderr


def test_a_state_that_is_replaced_or_whose_group_ends_is_not_seen_again(neap):
    code = """return function(value, ctx)
      if value == 'reset' then ctx.state.n = 9; ctx.state = nil elseif value == 'set' then ctx.state = {n = 5} end
      ctx.state.n = (ctx.state.n or 0) + 1
      return ctx.state.n end"""
    assert neap.run([script(code)], stdin=["a", "a", "reset", "a", "set", "a"]).values == [1, 2, 1, 2, 6, 7]
    assert neap.run([grouped(script(code))], stdin=["a", "a", "b", "a", "b"]).values == [1, 2, 1, 3, 2]
    assert neap.run([{"flatMap": {"operators": [script(code)]}}], stdin=["a", "a", "a"]).values == [1, 1, 1]
