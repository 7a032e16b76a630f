"""Runs the Python blocks of a page from top to bottom, in a folder with a copy of examples/."""

import doctest
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "bench" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def commands(text):
    """The arguments of each `pymetrics` command in the shell blocks."""
    shell = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "")
    return re.findall(r'^pymetrics ((?:[^"\n]|"[^"]*")*)', shell, re.M)


def blocks(page):
    """Each block's source, and whether it is marked as needing heavy libraries."""
    found = re.findall(r"(<!-- heavy -->\n+)?```python\n(.*?)```", page.read_text("utf-8"), re.S)
    return [(source, bool(marker)) for marker, source in found]


def run_page(page, folder, heavy):
    shutil.copytree(ROOT / "examples", folder / "examples")
    names = {"__name__": "__main__"}
    for source, needs_heavy in blocks(page):
        if needs_heavy and not heavy:
            continue
        if source.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        else:
            exec(compile(source, page.name, "exec"), names)
