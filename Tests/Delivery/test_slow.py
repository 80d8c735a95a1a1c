"""Checks that each need a build of their own, from nothing. Scripts/test leaves them out."""

import shutil

from conftest import ROOT, check_installation, output


def test_a_hundred_pipelines_are_clean_under_thread_sanitizer():
    flags = ["--sanitize=thread", "--scratch-path=.build/tsan", "--filter=NeapHostTests", "--no-parallel"]
    log = output("swift", "test", *flags, cwd=ROOT)
    assert "aHundredPipelinesAtOnce() passed" in log
    assert "WARNING: ThreadSanitizer" not in log


def test_a_package_that_depends_on_a_tag_has_the_bundled_packs(checkout, tmp_path):
    host = shutil.copytree(checkout / "Examples/plugin-tool", tmp_path / "host")
    manifest = (host / "Package.swift").read_text()
    by_tag = manifest.replace('name: "Neap", path: "../.."', f'url: "{checkout.as_uri()}", from: "1.0.0"')
    (host / "Package.swift").write_text(by_tag)
    output("swift", "build", "--disable-dependency-cache", cwd=host)
    program = shutil.copy(host / ".build/debug/plugin-tool", tmp_path)
    shutil.rmtree(checkout)
    shutil.rmtree(host / ".build")
    assert output(program, "tides.json", stdin="2 m\n4 m\n", cwd=host) == "2.0\n3.0\n"


def test_the_installed_command_outlives_its_checkout(checkout, tmp_path):
    output(checkout / "Scripts/install", tmp_path / "prefix")
    checkout.rename(tmp_path / "elsewhere")
    check_installation(tmp_path / "prefix")
