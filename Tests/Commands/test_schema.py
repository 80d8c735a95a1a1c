"""neap schema, judged by check-jsonschema."""

import json
import subprocess
import sys

from conftest import ROOT

RIGHT = [
    {
        "operators": [{"tide.scale": 3}, {"count": None}, {"delay": {"$param": "d"}}],
        "parameters": [{"name": "d", "default": 1}],
    },
    {"stream": [{"value": None, "operators": [{"delay": 1}]}], "operators": [{"merge": [{"source": {"just": 1}}]}]},
    [{"name": "a", "time": "t"}],
    dict.fromkeys(["neap", "name", "description", "id", "isDefault", "operators", "stream", "source", "time"]),
    {"stream": [{"value": 1, "operators": None}], "time": {"field": "t", "unit": None}},
    {"operators": [{"stats.quantiles": [0, 1]}, {"logs.redact": {"kinds": ["email"]}}]},
]
WRONG = [
    {"operator": []},
    {"bogus": None},
    {"operators": [{"stats.quantiles": [0.5, 95]}]},
    {"operators": [{"stats.quantiles": ["half"]}]},
    {"operators": [{"logs.redact": {"kinds": ["mail"]}}]},
    {"operators": [{"mapp": "value"}]},
    {"operators": [{"count": {}, "first": {}}]},
    {"operators": [{"delay": -1}]},
    {"operators": [{"delay": {}}]},
    {"operators": [{"groupBy": "value"}]},
    {"operators": [{"tide.scale": {"factor": "3"}}]},
    {"operators": [{"window": {"seconds": 1, "operators": [{"stats.ewma": 2}]}}]},
    {"source": {"count": {}}},
]


def refused(neap, paths):
    neap.write("schema.json", neap("schema").stdout)
    command = [sys.executable, "-m", "check_jsonschema", "-o", "json", "--schemafile", "schema.json", *paths]
    report = json.loads(subprocess.run(command, cwd=neap.folder, capture_output=True, check=False).stdout)
    return {error["filename"] for error in report["errors"] + report.get("parse_errors", [])}


def test_the_schema_and_the_loader_agree(neap):
    neap("pack", "new", "Plugins/tide")
    right = [str(neap.write(f"right{index}.json", one)) for index, one in enumerate(RIGHT)]
    wrong = [str(neap.write(f"wrong{index}.json", one)) for index, one in enumerate(WRONG)]
    assert refused(neap, right + wrong) == set(wrong)
    assert [neap("check", path, status=None).returncode for path in right + wrong] == [0] * len(right) + [2] * len(
        wrong
    )


def test_every_example_fits_the_schema(neap):
    folders = [ROOT / "Examples", *(ROOT / "Examples").iterdir()]
    # A Swift package's definitions may name operators that only its own host has.
    files = [path for folder in folders if not (folder / "Package.swift").exists() for path in folder.glob("*.json")]
    definitions = [path for path in files if not path.name.endswith(".test.json") and '"operators"' in path.read_text()]
    assert len(definitions) >= 3
    assert refused(neap, definitions) == set()
