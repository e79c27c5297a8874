"""The README and the pages under docs/: their examples run, and their links lead somewhere.

A page's `python` and `sh` blocks run in order, in one scratch folder and home. Python blocks share
their names; each shell block is a process of its own. A comment on the line above a block, which
readers do not see, changes that:

    <!-- not run -->    leave the block alone
    <!-- output -->     the block is what the example before it prints; `...` stands for anything
"""

import io
import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import redirect_stdout
from doctest import ELLIPSIS, OutputChecker
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def run_examples(page):
    names, printed = {"__name__": "__main__"}, ""
    for above, block in pairwise([None, *tokens(page)]):
        if block.type != "fence":
            continue
        mark = above.content.strip() if above and above.type == "html_block" else ""
        line, language = block.map[0] + 1, block.info.strip()
        if mark == "<!-- output -->":
            matches = OutputChecker().check_output(block.content, printed, ELLIPSIS)
            assert matches, f"{page.name}:{line} differs from what was printed:\n{printed}"
        elif mark == "<!-- not run -->":
            printed = ""
        elif language in ("python", "py"):
            with redirect_stdout(io.StringIO()) as output:
                exec(compile("\n" * line + block.content, page, "exec"), names)
            printed = output.getvalue()
        elif language in ("sh", "bash", "shell"):
            printed = run_shell(block.content, f"{page.name}:{line}")


def run_shell(script, where):
    bash = shutil.which("bash") or pytest.skip("the shell examples need bash")
    done = subprocess.run(
        [bash, "-euo", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, f"{where} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def anchors(page):
    titles = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        url = urlsplit(link)
        if not url.scheme:
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
                yield link


@pytest.fixture
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    """An empty project, for a user whose `~` is not that of whoever runs the tests."""
    user, project = tmp_path / "user", tmp_path / "project"
    (user / ".config/fish/completions").mkdir(parents=True)  # as fish makes it on its first start
    project.mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    # Compiling again for every command would take longer than the commands do.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    return project


@each_page
def test_the_examples_work_as_shown(page, scratch):
    run_examples(page)


@each_page
def test_every_relative_link_resolves(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```python\nassert 1 == 2, 'wrong sum'\n```", "wrong sum"),
        ("Prose.\n\n```sh\nfalse | cat\ntrue\n```", "page.md:3 failed"),
        ("```sh\necho one\n```\n<!-- output -->\n```text\ntwo\n```", "page.md:5 differs"),
    ],
)
def test_a_wrong_example_is_caught(scratch, text, complaint):
    page = scratch / "page.md"
    page.write_text(text)
    with pytest.raises(AssertionError, match=complaint):
        run_examples(page)


def test_a_mark_holds_back_only_the_block_below_it(scratch):
    page = scratch / "page.md"
    page.write_text("<!-- not run -->\n```sh\ntouch first\n```\n```sh\ntouch second\n```")
    run_examples(page)
    assert {path.name for path in scratch.iterdir()} == {"page.md", "second"}


def test_a_link_to_a_missing_file_or_heading_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top`\n[a](#the-top) [b](page.md#end) [c](gone.md) [d](https://a.test)")
    assert list(broken_links(page)) == ["page.md#end", "gone.md"]
