"""`merge-driver`: merging the Markdown files in git."""

import sys
from pathlib import Path

import click

from memvouch import Conflict
from memvouch.identity.home import Home
from memvouch.location import locate
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, good

# Git runs it at the top of the checkout. Without -P, Python would import the files there.
_AS_GIT_RUNS_IT = (Path(sys.executable).as_posix(), "-P", "-m", "memvouch_cli", "merge-driver")


@command("memvouch merge-driver --install", "memvouch merge-driver base.md ours.md theirs.md")
@click.argument("files", nargs=-1, type=PATH, metavar="[BASE OURS THEIRS]")
@click.option("--install", is_flag=True, help="Set it up in this clone.")
@click.option(
    "--marker-size",
    type=click.IntRange(1, 1000),
    default=7,
    metavar="N",
    help="The length of a conflict marker.",
)
def merge_driver(call: Call, files: tuple[Path, ...], install: bool, marker_size: int) -> Reply:
    """Have git merge the Markdown files section by section.

    Run it with --install once in each clone. Git then calls it with three versions of a page, and
    it leaves the result in OURS. It fails if it had to mark a clash.
    """
    from memvouch.git import driver

    if len(files) != (0 if install else 3):
        raise click.UsageError("Give either --install, or the three files BASE OURS THEIRS.")
    if install:
        installed = driver.install(locate(call.ledger, Home()), _AS_GIT_RUNS_IT)
        lines: list[Line] = [
            [good("Installed "), "the merge driver in this clone."],
            f"Commit {installed.attributes}. Each teammate runs this command once too.",
        ]
        return Reply(installed, lines)
    base, ours, theirs = files
    clashes = driver.merge_files(base, ours, theirs, marker_size)
    return Reply({"clashes": clashes}, error=_clash(clashes) if clashes else None)


def _clash(keys: list[str]) -> Conflict:
    places = ", ".join(key or "the page's text" for key in keys)
    return Conflict(
        f"Both sides changed {places}.",
        "Settle what is between the conflict markers, commit, then run `memvouch sync --apply`.",
    )
