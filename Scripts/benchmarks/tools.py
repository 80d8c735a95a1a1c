"""How each tool does each workload, with the file to read as its last word."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"
NAMES = ["filter", "reshape", "histogram", "enrich", "keyed"]

JQ = {
    "filter": "inputs | select(.status >= 500)",
    "reshape": "inputs | {time, route, client: {account: .client.account}}",
    "histogram": "reduce inputs.route as $k ({}; .[$k] += 1) | keys[] as $k | {key: $k, count: .[$k]}",
    "enrich": 'inputs | . + {slow: (.millis > 100), area: (.route / "/")[3]} | .client.tier |= ascii_upcase',
    "keyed": "foreach inputs as $r ({}; .[$r.client.account] += $r.size; $r + {running: .[$r.client.account]})",
}
MILLER = {
    "filter": ["filter", "$status >= 500"],
    "reshape": ["put", '$* = {"time": $time, "route": $route, "client": {"account": $client["account"]}}'],
    "histogram": ["count", "-g", "route", "then", "rename", "route,key", "then", "sort", "-f", "key"],
    "enrich": [
        "put",
        '$slow = $millis > 100; $area = splitax($route, "/")[4]; $client["tier"] = toupper($client["tier"])',
    ],
    "keyed": ["put", 'a = $client["account"]; @sum[a] += $size; $running = @sum[a]'],
}
SQL = {
    "filter": "select * from requests where status >= 500",
    "reshape": "select time, route, {'account': requests.client.account} as client from requests",
    "histogram": "select route as key, count(*) as count from requests group by key order by key",
}
# The script workloads run the very scripts that Neap runs.
LUA = {
    "filter": "function(request) if request.status >= 500 then return request end end",
    "enrich": f"dofile([[{WORKLOADS / 'enrich.lua'}]]).on_value",
    "keyed": f"dofile([[{WORKLOADS / 'keyed.lua'}]])",
}


def lua_loop(step: str, log: Path) -> str:
    return f"""local cjson, step, ctx = require 'cjson', {step}, {{state = {{}}}}
      io.stdout:setvbuf 'full'
      for line in io.lines([[{log}]]) do
        local result = step(cjson.decode(line), ctx)
        if result then io.write(cjson.encode(result), '\\n') end
      end"""


def has_cjson() -> bool:
    probe = ["lua5.4", "-e", "require 'cjson'"]
    return bool(shutil.which(probe[0])) and subprocess.run(probe, capture_output=True, check=False).returncode == 0


def neap_command(neap: str, workload: str, *more: str | Path) -> list[str]:
    return [neap, "run", str(WORKLOADS / f"{workload}.json"), *map(str, more)]


def peers(workload: str, log: Path) -> dict[str, list[str]]:
    """The installed tools that can do this workload."""
    commands = {name: [name, "-cn", JQ[workload], str(log)] for name in ("jq", "jaq")}
    commands["Miller"] = ["mlr", "--jsonl", *MILLER[workload], str(log)]
    if workload in LUA and has_cjson():
        commands["Lua + cjson"] = ["lua5.4", "-e", lua_loop(LUA[workload], log)]
    if workload in SQL and importlib.util.find_spec("duckdb"):
        select = f"with requests as (from read_ndjson('{log}')) {SQL[workload]}"
        sql = f"set enable_progress_bar = false; copy ({select}) to '/dev/stdout' (format json, use_tmp_file false)"
        commands["DuckDB"] = [sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", sql]
    return {name: command for name, command in commands.items() if shutil.which(command[0])}


def versions() -> list[str]:
    commands = [["jq", "--version"], ["jaq", "--version"], ["mlr", "--version"], ["lua5.4", "-v"]]
    if importlib.util.find_spec("duckdb"):
        commands.append([sys.executable, "-c", "import duckdb; print('DuckDB', duckdb.__version__)"])
    found = [subprocess.check_output(command, text=True) for command in commands if shutil.which(command[0])]
    return [" ".join(text.split()[:2]) for text in found]
