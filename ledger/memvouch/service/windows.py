"""Windows: a scheduled task."""

import csv
import getpass
import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from memvouch.service.jobs import Job, Scheduler, State

# The scheduler restarts a task that fails to start, but not one that ends. So a second trigger
# fires every minute, and is ignored while the task runs.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
      <Repetition><Interval>PT1M</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""
_LAST_RESULT = 6  # a column of the verbose listing, whose words are translated and numbers are not
_RUNNING = (0x41301, 0x800710E0, 0x8004131F)  # "running", and two ways to say "started again"


class TaskScheduler(Scheduler):
    name = "Task Scheduler"
    program = ("schtasks",)

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.xml"

    def definition(self, job: Job) -> bytes:
        windowless = Path(job.python).with_name("pythonw.exe")
        files = str(self.record(job.name)), self.log(job.name)
        launch = ["-P", "-m", "memvouch.service.launch", *files]
        domain = os.environ.get("USERDOMAIN")
        return _TASK.format(
            user=escape(f"{domain}\\{getpass.getuser()}" if domain else getpass.getuser()),
            program=escape(f'"{windowless if windowless.exists() else job.python}"'),
            arguments=escape(subprocess.list2cmdline(launch)),
        ).encode("utf-16")

    def start(self, name: str) -> None:
        self.ask("/End", "/TN", name)
        self.tell("/Create", "/F", "/TN", name, "/XML", str(self.file(name)))
        self.tell("/Run", "/TN", name)

    def stop(self, name: str) -> None:
        if self.ask("/Query", "/TN", name) is not None:
            self.tell("/Change", "/TN", name, "/DISABLE")  # or the next minute would start it
            self.ask("/End", "/TN", name)
            self.tell("/Delete", "/F", "/TN", name)

    def state(self, name: str) -> State:
        listing = self.ask("/Query", "/TN", name, "/V", "/NH", "/FO", "CSV") or ""
        for row in csv.reader(listing.splitlines()):
            if len(row) > _LAST_RESULT and row[_LAST_RESULT].removeprefix("-").isdecimal():
                result = int(row[_LAST_RESULT]) & 0xFFFFFFFF
                return State(result in _RUNNING, f"last result {result:#x}")
        return State(False, "not registered")
