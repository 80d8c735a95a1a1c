"""What the hub stores, and how it hands that out."""

import json
import select
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT
from hubs import answer, bundle
from jsonschema import validate

TIDES = "/v1/definitions/tides"
API = json.loads((ROOT / "Sources/NeapHub/openapi.json").read_text())


def adding(number, **more):
    return bundle([{"map": f"value + {number}"}], **more)


def test_a_revision_comes_back_as_it_was_saved(hub):
    text = '// Tides 🌊\n{"operators": [{"lua": "lib/a.lua"},]}'
    message = "'); DROP TABLE revisions; --\0<b>"
    document = bundle(text, {"lib/a.lua": 'return function(v) return "\\0é" end'}, message=message)
    saved = hub("PUT", TIDES, document, status=201)
    read = hub("GET", TIDES)
    assert read.json == document | saved.json | {"path": "definition.json", "message": message}
    assert read.headers["ETag"] == saved.headers["ETag"] == saved.json["etag"]
    assert saved.json in hub("GET", "/v1/definitions").json["definitions"]


def test_history_and_roll_back(hub):
    first, second = hub.save("tides", adding(1)), hub.save("tides", adding(2))
    assert hub.save("tides", adding(2), status=200) == second
    hub("POST", TIDES + "/rollback", {"to": 1}, status=428)
    hub("POST", TIDES + "/rollback", {"to": 9}, {"If-Match": "*"}, status=404)
    third = hub("POST", TIDES + "/rollback", {"to": 1}, {"If-Match": second["etag"]}, status=201).json
    assert (third["revision"], third["message"]) == (3, "Roll back to revision 1")
    assert hub("GET", TIDES + "/revisions").json["revisions"] == [third, second, first]
    assert hub("GET", TIDES + "/revisions?before=2").json["revisions"] == [first]
    texts = [hub("GET", f"{TIDES}/revisions/{number}").json["definition"] for number in (1, 2, 3)]
    assert texts == [adding(number)["definition"] for number in (1, 2, 1)]
    assert third in hub("GET", "/v1/definitions").json["definitions"]


def test_of_several_editors_only_one_saves(hub):
    hub("PUT", TIDES, adding(0), {"If-Match": "*"}, status=412)
    etag = hub.save("tides", adding(0))["etag"]
    hub("PUT", TIDES, adding(1), status=428)
    with ThreadPoolExecutor(6) as editors:
        results = editors.map(lambda n: hub("PUT", TIDES, adding(n), {"If-Match": etag}, None).status, range(1, 7))
    assert sorted(results) == [201] + [412] * 5


def test_a_waiting_client_is_told_of_its_own_definition_only(hub):
    known = {"If-None-Match": hub.save("tides", adding(1))["etag"]}
    assert hub("GET", TIDES, headers=known, status=304).body == b""
    hub("GET", TIDES + "?wait=1", headers=known, status=304)
    waiting = hub.send("GET", TIDES + "?wait=60", headers=known)
    hub.save("other", adding(1))
    hub.save("other", adding(2))
    assert select.select([waiting.sock], [], [], 0.1)[0] == []
    hub.save("tides", adding(2))
    assert answer(waiting).json["revision"] == 2
    assert hub("GET", TIDES + "?wait=60", headers=known).json["revision"] == 2


def test_an_acknowledged_write_survives_a_kill(hub):
    for number in range(3):
        saved = hub.save("tides", adding(number))
        hub.restart()
        assert hub("GET", TIDES).json["etag"] == saved["etag"]


def test_a_later_schema_and_a_second_hub_are_refused(hub):
    assert "another hub" in hub.command("--port", "0", status=1).stderr
    hub.kill()
    with sqlite3.connect(hub.data / "hub.sqlite") as database:
        database.execute("PRAGMA user_version = 2")
    assert "schema version 2" in hub.command("--port", "0", status=1).stderr


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            bundle('{"operators": [\n{"mapp": "1"}]}'),
            {"file": "definition.json", "line": 2, "fix": "change it to 'map'"},
        ),
        (bundle([{"lua": "a.lua"}], {"a.lua": "\n\nreturn ("}), "a.lua:3"),
        (bundle([{"lua": "a.lua"}]), "cannot read a.lua"),
        (bundle([{"lua": "a.lua"}], {"a.lua": "while true do end"}), "time limit"),
        (bundle([{"lua": "a.lua"}], {"a.lua": "local t = ('x'):rep(1 << 30)"}), "memory limit"),
        (bundle('[{"name": "a"}, {"name": "b", "operators": [{"nope": 1}]}]'), "nope"),
    ],
)
def test_a_revision_is_checked_before_it_is_stored(hub, document, expected):
    problem = hub.save("tides", document, status=422)["problems"][0]
    assert expected.items() <= problem.items() if isinstance(expected, dict) else expected in problem["message"]
    hub("GET", TIDES, status=404)


def test_the_check_leaves_to_clients_what_is_theirs(hub):
    for definition in [
        {"source": {"file": "not-here.jsonl"}},
        {"source": {"poll": {"url": hub.url + "/nothing", "seconds": 1}}},
        {"parameters": [{"name": "n"}], "operators": [{"prefix": {"$param": "n"}}]},
        {"time": {"field": "t", "zone": "Europe/Lisbon"}, "operators": [{"stats.ewma": {"alpha": 0.5}}]},
    ]:
        hub.save("tides", bundle(definition))


def test_malformed_requests_say_what_is_wrong(hub):
    hub.save("tides", adding(1))
    for method, path, body, status, message in [
        ("PUT", TIDES, b"{", 400, "not JSON"),
        ("PUT", TIDES, [], 400, "JSON object"),
        ("PUT", TIDES, {"operators": []}, 400, "no 'format'; write {"),
        ("PUT", TIDES, adding(1, format=2), 400, "the format 2"),
        ("PUT", TIDES, {"format": 1}, 400, "'definition'"),
        ("PUT", TIDES, adding(1, message=1), 400, "'message'"),
        ("PUT", TIDES, adding(1, files={"a": 1}), 400, "must be a text"),
        ("PUT", TIDES, adding(1, files={"definition.json": ""}), 400, "twice"),
        ("PUT", TIDES, adding(1, path="../a.json"), 400, "relative path"),
        *[
            ("PUT", TIDES, adding(1, files={p: ""}), 400, "relative path")
            for p in ["/a", "a/../../b", "a//b", "", "a\0"]
        ],
        ("PUT", "/v1/definitions/a%27b", adding(1), 400, "cannot be a name"),
        ("POST", TIDES + "/rollback", {"to": "1"}, 400, "'to'"),
        ("PUT", TIDES + "/clients/a", {"running": 1}, 400, "'name'"),
        ("GET", TIDES + "?wait=soon", None, 400, "'wait'"),
        ("GET", TIDES + "/revisions/0", None, 400, "'number'"),
        ("GET", TIDES + "/revisions/2", None, 404, "no revision 2"),
        ("GET", "/v2", None, 404, "nothing"),
        ("DELETE", TIDES, None, 405, "GET, PUT"),
    ]:
        assert message in hub(method, path, body, status=status).json["error"]


def test_every_operation_answers_as_it_is_described(hub):
    assert hub("GET", "/v1/openapi.json", headers={"Authorization": None}).json == API
    hub.save("tides", adding(1))
    report = {"name": "pier", "running": 1, "refused": {"revision": 2, "reason": "no"}}
    hub("PUT", TIDES + "/clients/a", report, status=204)
    assert report.items() <= hub("GET", TIDES + "/clients").json["clients"][0].items()
    bodies = {"saveDefinition": adding(2), "rollBack": {"to": 1}, "reportClient": report}
    for path, item in API["paths"].items():
        for method, operation in item.items():
            if method == "parameters" or (method != "get" and operation["operationId"] not in bodies):
                continue
            url = path.format(name="tides", number=1, id="a", file="main.js")
            response = hub(method.upper(), url, bodies.get(operation["operationId"]), {"If-Match": "*"}, None)
            described = operation["responses"][str(response.status)]
            described = API["components"]["responses"].get(described.get("$ref", "").split("/")[-1], described)
            schema = described["content"]["application/json"]["schema"] if response.json else {}
            validate(response.json, schema | {"components": API["components"]})
