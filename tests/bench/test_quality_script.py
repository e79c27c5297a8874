import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "quality.py"


def test_the_script_compares_the_systems_and_leaves_out_an_absent_peer(tmp_path, monkeypatch):
    texts = [{"id": "a", "text": "Postgres holds the orders."}, {"id": "b", "text": "Lint first."}]
    talk = {"turns": texts, "questions": [{"question": "postgers", "evidence": ["a"]}]}
    notes = {"documents": texts, "queries": [{"query": "lint", "relevant": ["a", "b"]}]}
    (tmp_path / "locomo-dev.json").write_text(json.dumps([talk]))
    (tmp_path / "agent-memory-eval.json").write_text(json.dumps(notes))
    monkeypatch.delenv("MEM0_PYTHON", raising=False)
    command = [sys.executable, "-X", "utf8", SCRIPT, tmp_path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "mem0 is left out" in done.stderr
    for row in ("memvouch | 1.000", "FTS5 BM25 | 0.000", "typos | -1.000", "FTS5 BM25 | 0.500"):
        assert f"| {row} " in done.stdout
    assert "One search of 2 memories" in done.stdout
