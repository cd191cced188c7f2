"""The manual is true: its commands run, its links lead somewhere, and its reference is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.generate import PAGE, reference

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}


def commands(name):
    return "".join(re.findall(r"^```sh\n(.*?)^```", PAGES[name].read_text("utf-8"), re.S | re.M))


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in PAGES if "mayday" in commands(name)])
def test_the_commands_of_a_page_run_in_order(name, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for source, file in re.findall(
        r"^```python\n(# (\w+\.py)\n.*?)^```", PAGES[name].read_text("utf-8"), re.S | re.M
    ):
        (tmp_path / file).write_text(source, "utf-8")
    script = re.sub(r"^make .*$", "", commands(name), flags=re.M)
    script = re.sub(r"^(.*?) +# exits (\d).*$", r"\1 && exit 9 || test $? = \2", script, flags=re.M)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def test_ci_runs_each_make_target_that_the_readme_gives():
    given = re.findall(r"^make \w+", commands("README.md"), re.M)
    assert given
    assert set(given) <= set((ROOT / ".ci" / "run").read_text().splitlines())


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text("utf-8")
    ):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text("utf-8")
    assert [path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in readme] == []


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `make docs`"
