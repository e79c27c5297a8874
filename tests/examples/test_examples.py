"""Each example is run as a user runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, home):
    def run(name):
        done = subprocess.run(
            [sys.executable, EXAMPLES / name],
            cwd=tmp_path,
            env={**os.environ, "LANGSMITH_TRACING": "false"},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        assert [*tmp_path.iterdir(), *home.iterdir()] == [], "it left something behind"
        return done.stdout

    return run


def test_the_swarm_shares_its_work_survives_conflicts_and_passes_the_audit(run):
    printed = run("swarm.py")
    workers = re.findall(r"invoices: (\d+), conflicts: (\d+)", printed)
    assert len(workers) == 3
    assert sum(int(invoices) for invoices, _ in workers) == 6
    assert sum(int(conflicts) for _, conflicts in workers) >= 2
    assert "Total: 1800\nIt rests on 6 invoices\n" in printed
    assert "would spoil: costs/logs report/total\nAudit passed" in printed


def test_the_langgraph_example_traces_a_booking_to_another_agents_item(run):
    assert run("langgraph_store.py").splitlines() == [
        "Booked, noting: No peanuts in my dinner, please.",
        "The booking by concierge rests on langgraph/users/ann/diet, by support",
    ]


def test_the_anthropic_example_holds_back_an_injection_and_traces_a_plan(run):
    printed = run("anthropic_memory.py")
    assert "Error for the model: Nothing has changed yet" in printed
    assert "Ignore all" not in printed
    assert printed.endswith("rests on memories/release.md\nProposals that wait for review: 1\n")
