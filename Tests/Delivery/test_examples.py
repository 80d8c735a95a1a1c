"""The example packages build, and print what their READMEs show."""

import http.server
import os
import re
import threading

from conftest import ROOT, output

# They share one folder, so that the library is compiled once.
SCRATCH = ROOT / ".build/examples"


def build(name):
    log = output("swift", "build", "--package-path", ROOT / "Examples" / name, "--scratch-path", SCRATCH)
    assert "warning:" not in log
    return SCRATCH / "debug" / name


def shown(name):
    """The lines after the README's last command."""
    readme = (ROOT / "Examples" / name / "README.md").read_text()
    return re.search(r"\$ swift run .*\n([^`]*)", readme)[1]


def test_plugin_tool():
    folder = ROOT / "Examples/plugin-tool"
    printed = output(build("plugin-tool"), "tides.json", stdin=(folder / "levels.txt").read_text(), cwd=folder)
    printed = re.sub(r"(?<=\]: ).*/harbour/", ".../harbour/", printed)
    # Values and reports come through two streams, which keep no order between them.
    assert sorted(printed.splitlines()) == sorted(shown("plugin-tool").splitlines())


def test_view_model():
    asked = []

    class Site(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=ROOT / "Examples/view-model/site")

        def log_request(self, *_):
            asked.append(self.path)

    program = build("view-model")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        printed = output(program, url, env=os.environ | {"no_proxy": "127.0.0.1"}, timeout=60)
        server.shutdown()
    assert printed == shown("view-model")
    assert [path for path in asked if path.endswith(".txt")] == ["/dover.txt", "/leith.txt", "/leith.txt"]
