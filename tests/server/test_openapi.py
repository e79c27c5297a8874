import subprocess
import sys


def test_schemathesis_finds_no_server_error_and_no_reply_unlike_its_schema(
    url, token, memory, tmp_path
):
    memory.remember("A fact.", id="facts/x")
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{url}/openapi.json", "--header", f"Authorization: Bearer {token}"),
        *("--checks", "not_a_server_error,response_schema_conformance"),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "1"),
        *("--exclude-path", "/v1/stream", "--suppress-health-check", "all", "--no-color"),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert memory.audit().size > 10
