import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"
NAMES = sorted(
    path.stem for path in FOLDER.glob("*.py") if "\ndef measure(" in path.read_text("utf-8")
)
FIGURE = r"([\d.]+ ms|[\d,]+/s)"
ROW = rf"\| [^|]+ \| {FIGURE} \| {FIGURE} \| [\d.]+× \| (none|at (most|least) .+: (met|MISSED)) \|"

harness = runpy.run_path(str(FOLDER / "harness.py"))
AtLeast, AtMost, Row, Times = (harness[name] for name in ("AtLeast", "AtMost", "Row", "Times"))


def run(*arguments):
    command = [sys.executable, "-X", "utf8", FOLDER / "run.py", "--scale", "0.002", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_every_benchmark_runs_and_gives_rows_with_a_floor_and_a_ratio(home):
    done = run("--markdown")
    assert done.returncode == 0, done.stderr
    assert sorted(re.findall(r"Measuring (\w+)", done.stderr)) == NAMES
    headings, _, *rows = done.stdout.split("\n\n")[0].splitlines()
    assert headings == "| work | measured | floor | ratio | target |"
    assert len(rows) >= len(NAMES)
    assert [row for row in rows if not re.fullmatch(ROW, row)] == []
    assert list(home.iterdir()) == []


def test_naming_a_benchmark_runs_only_that_one():
    headings, row = run("audit").stdout.split("\n\n")[0].splitlines()
    assert headings.split() == ["work", "measured", "floor", "ratio", "target"]
    assert row.startswith("audit of ")


def test_an_unknown_name_is_refused_with_the_known_ones():
    done = run("audti")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no benchmark 'audti'; choose from remember" in done.stderr


@pytest.mark.parametrize(
    ("target", "work", "ratio", "verdict"),
    [
        (AtMost(2), 0.0019, "1.90×", "at most 2×: met"),
        (AtMost(2), 0.0021, "2.10×", "at most 2×: MISSED"),
        (AtMost(1.5, plus_ms=1), 0.0024, "2.40×", "at most 1.5× + 1 ms: met"),
        (AtMost(1.5, plus_ms=1), 0.0026, "2.60×", "at most 1.5× + 1 ms: MISSED"),
        (AtLeast(0.5), 0.0019, "0.53×", "at least 0.5×: met"),
        (AtLeast(0.5), 0.0021, "0.48×", "at least 0.5×: MISSED"),
    ],
)
def test_a_row_says_whether_its_target_is_met(target, work, ratio, verdict):
    row = Row("work", Times(work, floor=0.001), target, as_rate=isinstance(target, AtLeast))
    assert row.cells()[-2:] == [ratio, verdict]


def test_work_and_floor_take_turns_and_an_outlier_does_not_count():
    order = []

    def side(name, seconds):
        return lambda number: order.append(name) or seconds[number]

    times = harness["compare"](side("work", [2, 90, 3]), side("floor", [1, 1, 50]), 3)
    assert order == ["work", "floor", "floor", "work", "work", "floor"]
    assert times == Times(work=3, floor=1)
