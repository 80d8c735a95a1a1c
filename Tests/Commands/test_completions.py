"""neap completions, in each shell that is installed."""

import shutil
import subprocess

import pytest
from conftest import NEAP

CASES = [
    ("neap sch", ["schema"]),
    ("neap pack l", ["list", "lock"]),
    ("neap run --clo", ["--clock"]),
    ("neap run --clock v", ["virtual"]),
    ("neap do --clock virtual stats.ew", ["stats.ewma"]),
    ("neap do count then stats.ewma ", ["alpha=", "into=", "of=", "then"]),
]

# Each prints what its shell would offer for $LINE. Zsh completes only in a terminal, so its last step is stood in for.
DRIVERS = {
    "bash": """source <(neap completions bash); read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _neap; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """compdef() { }; _describe() { print -rl -- ${${(P)2}%%:*} }; source <(neap completions zsh)
        words=("${(@s/ /)LINE}"); CURRENT=$#words; _neap""",
    "fish": """neap completions fish | source; complete -C "$LINE" | cut -f1""",
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_a_shell_completes(neap, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    for line, expected in CASES:
        env = neap.env | {"PATH": f"{NEAP.parent}:{neap.env['PATH']}", "LINE": line, "HOME": str(neap.folder)}
        offered = subprocess.check_output([shell, "-c", DRIVERS[shell]], cwd=neap.folder, env=env, text=True)
        assert sorted(offered.split()) == expected, line


def test_only_plain_words_are_offered(neap):
    neap("pack", "new", "Plugins/tide")
    neap.write("Plugins/tide/scale.lua", "return {parameters = {{name = '$(x)'}, {name = 'n', summary = 'a\\nb'}}}")
    assert neap("completions", "--next", "--", "do", "tide.scale", "").stdout.startswith("n=\ta\nthen\t")
    assert neap("completions", "--next", "--", "do", "count", "--", "").stdout == ""


def test_where_a_file_goes_the_shell_offers_files(neap):
    neap.write("towns.csv", "")
    for words, offered in [(("lua", ""), ""), (("records.lookup", "t"), ""), (("lua", "co"), "code=")]:
        assert neap("completions", "--next", "--", "do", *words).stdout.split("\t")[0] == offered
