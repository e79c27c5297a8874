"""`python -m memvouch.service.launch RECORD LOG` runs a job as a Windows task cannot by itself:
with its variables, and with its output in a file. It stays one process, which the task can end.
"""

import os
import runpy
import sys
from pathlib import Path

import msgspec

from memvouch.service.jobs import Job


def launch(record: str, log: str) -> None:
    sys.stdout = sys.stderr = Path(log).open("a", buffering=1, encoding="utf-8")  # noqa: SIM115
    job = msgspec.json.decode(Path(record).read_bytes(), type=Job)
    os.environ.update(job.environment)
    sys.argv[1:] = job.arguments
    runpy.run_module(job.module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    launch(*sys.argv[1:])
