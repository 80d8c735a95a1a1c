"""What Scripts/docs makes is what the repository holds."""

import subprocess

from conftest import NEAP, ROOT


def test_generated_pages_and_pictures_are_current(neap):
    made = neap.folder / "docs"
    subprocess.run([ROOT / "Scripts/docs", made], env=neap.env | {"NEAP": str(NEAP)}, check=True, timeout=60)
    names = [path.relative_to(made) for path in made.rglob("*.*")]
    assert len(names) >= 3
    stale = [name for name in names if (made / name).read_bytes() != (ROOT / "docs" / name).read_bytes()]
    assert stale == [], "run Scripts/docs"


def test_an_operator_is_explained_with_its_diagram(neap):
    lines = neap("operators", "filter").stdout.splitlines()
    assert [line.split()[0] for line in lines if line.endswith("┤")] == ["stream", "filter"]
