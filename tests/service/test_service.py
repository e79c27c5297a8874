"""The schedulers' programs are stand-ins here. The command that they are given is run for real."""

import json
import os
import plistlib
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from http.client import HTTPConnection
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import memvouch
from memvouch.service import schedule
from support.cli import answer, cli, environment, refusal

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")

ANALYZE = shutil.which("systemd-analyze")
# One script under three names. It keeps one job's state in files, and fails on request.
STAND_IN = r"""#!/bin/sh
cd "${0%/*}"
echo "$*" >> calls
[ "$1" = --user ] && shift
if [ -e "fail-${1#/}" ]; then rm "fail-${1#/}"; echo "No bus." >&2; exit 1; fi
state() { if [ -e crashed ]; then echo "$2"; else echo "$1"; fi; }
case "$1" in
  bootstrap) [ ! -e loaded ] && : > loaded ;;
  restart|/Create) : > loaded ;;
  disable|bootout|/Delete) rm loaded ;;
  /End|/Run|/Change) [ -e loaded ] ;;
  show) if [ -e loaded ]; then state SubState=running SubState=auto-restart
        else echo LoadState=not-found; fi ;;
  print) [ -e loaded ] && state '	state = running' '	state = not running' ;;
  /Query) [ -e loaded ] && echo '"PC","\t","-","Wird ausgef.","-","-","'$(state 267009 1)'","x"' ;;
esac
"""
each_platform = pytest.mark.parametrize("platform", ["linux", "darwin", "win32"], indirect=True)


@pytest.fixture(autouse=True)
def platform(request, monkeypatch):
    monkeypatch.setattr(schedule, "PLATFORM", getattr(request, "param", "linux"))
    return schedule.PLATFORM


@pytest.fixture(autouse=True)
def stand_in(tmp_path_factory, monkeypatch):
    """The stand-ins' folder, which is all of the PATH, so that no real scheduler can be reached."""
    folder = tmp_path_factory.mktemp("programs")
    for name in ("systemctl", "launchctl", "schtasks"):
        (folder / name).write_text(STAND_IN)
        (folder / name).chmod(0o755)
    (folder / "rm").symlink_to(shutil.which("rm"))
    (folder / "calls").touch()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return folder


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    """In a folder whose name each format has to escape."""
    (project := tmp_path / 'my "100%h" <$HOME> & \\é').mkdir()
    monkeypatch.chdir(project)
    return Path(memvouch.init(no_passphrase=True).path)


def as_defined(platform, file):
    """The command and the variables, read back from the definition by its format's rules."""
    if platform == "darwin":
        agent = plistlib.loads(file.read_bytes())
        assert agent["KeepAlive"] and agent["RunAtLoad"]
        return agent["ProgramArguments"], agent["EnvironmentVariables"]
    if platform == "win32":
        task = ElementTree.parse(file)
        assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"
        line = " ".join(task.findtext(f".//{{*}}{name}") for name in ("Command", "Arguments"))
        return shlex.split(line), {}
    unit = dict(line.split("=", 1) for line in file.read_text("utf-8").split("\n") if "=" in line)
    assert unit["Restart"] == "always" and "%%h" in unit["ExecStart"] and "$$" in unit["ExecStart"]
    command = shlex.split(unit["ExecStart"].replace("%%", "%").replace("$$", "$"))
    return command, dict(pair.split("=", 1) for pair in shlex.split(unit["Environment"]))


@contextmanager
def running(command, variables):
    inherited = {name: value for name, value in environment().items() if "MEMVOUCH" not in name}
    with subprocess.Popen(
        command, env=inherited | variables, cwd="/", stdout=subprocess.PIPE
    ) as server:
        try:
            yield server
        finally:
            server.terminate()


@each_platform
def test_the_definition_starts_a_server_of_this_ledger(ledger, platform):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    service, ledger_id = answer("service", "install", "--port", port), answer("status")["ledger"]
    with running(*as_defined(platform, Path(service["file"]))) as server:
        log = Path(service["log"])
        while platform == "win32" and not (log.exists() and "to join" in log.read_text()):
            assert server.poll() is None, log.read_text()
            time.sleep(0.05)
        said = log.read_text() if platform == "win32" else server.stdout.read1().decode()
        assert ledger_id in said
        (asking := HTTPConnection("127.0.0.1", port, timeout=60)).request("GET", "/health")
        assert asking.getresponse().status == 200
        asking.close()


@each_platform
def test_a_service_is_installed_replaced_watched_and_removed(ledger, stand_in):
    assert "has no service" in cli("service", "status").out
    assert answer("service", "install")["running"]
    options = ["--host", "::1", "--port", "9000", "--allow-host", "a.test"]
    replaced = answer("service", "install", *options)
    assert replaced["command"][4:] == ["serve", "--ledger", str(ledger), *options]
    assert answer("service", "status") == replaced
    (stand_in / "crashed").touch()
    assert not answer("service", "status")["running"]
    assert replaced["log"] in cli("service", "status").out
    assert answer("service", "uninstall")["removed"]
    assert not (stand_in / "loaded").exists() and not Path(replaced["file"]).exists()
    assert not answer("service", "uninstall")["removed"]


@pytest.mark.parametrize(
    ("platform", "step"),
    [("linux", "restart"), ("darwin", "bootstrap"), ("win32", "Run")],
    indirect=["platform"],
)
def test_when_the_scheduler_refuses_what_was_there_goes_back(ledger, stand_in, step):
    (stand_in / f"fail-{step}").touch()
    assert "No bus" in refusal("service", "install")["message"]
    assert not answer("service", "status")["installed"] and not (stand_in / "loaded").exists()
    first = answer("service", "install", "--port", 9000)
    definition = Path(first["file"]).read_bytes()
    (stand_in / f"fail-{step}").touch()
    assert refusal("service", "install", "--port", 9001)["code"] == "unavailable"
    assert (answer("service", "status"), Path(first["file"]).read_bytes()) == (first, definition)


def test_without_a_scheduler_nothing_is_left_behind(ledger, stand_in):
    (stand_in / "systemctl").unlink()
    assert "Cannot run systemctl" in refusal("service", "install")["message"]
    assert not answer("service", "status")["installed"]


def test_each_ledger_has_its_own_service_and_its_own_port(ledger, tmp_path):
    first = answer("service", "install")
    other = memvouch.init(tmp_path / "other", no_passphrase=True).path
    assert str(ledger) in refusal("service", "install", "--ledger", other)["message"]
    assert answer("service", "install", "--ledger", other, "--port", 9000)["file"] != first["file"]


def test_the_service_of_a_deleted_ledger_can_be_removed(ledger, tmp_path, monkeypatch):
    cli("service", "install")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(ledger.parent)
    assert answer("service", "uninstall", "--ledger", ledger.parent)["removed"]
    assert refusal("service", "uninstall", "--ledger", ledger.parent)["code"] == "not_found"


def test_tls_files_are_checked_and_passed_on_by_their_whole_paths(ledger):
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=a.test")
    dates = datetime(2020, 1, 1), datetime(2040, 1, 1)
    cert = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, None)
    Path("cert.pem").write_bytes(cert.public_bytes(forms.Encoding.PEM))
    options = "service", "install", "--tls-cert", "cert.pem", "--tls-key", "key.pem"
    assert "Cannot serve TLS" in refusal(*options)["message"]
    for lock, status in (forms.BestAvailableEncryption(b"x"), 1), (forms.NoEncryption(), 0):
        pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, lock)
        Path("key.pem").write_bytes(pem)
        done = cli(*options, "--json", status=status).json
    assert done["command"][-3::2] == [str(ledger.parent / name) for name in options[3::2]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--host", "a\nExecStartPost=/bin/true"], "control character"),
        (["--tls-key", "key.pem"], "needs its certificate"),
        (["--ledger", "absent"], "no ledger"),
    ],
)
def test_what_could_not_run_never_reaches_the_scheduler(ledger, stand_in, options, said):
    assert said in refusal("service", "install", *options)["message"]
    assert (stand_in / "calls").read_text() == ""


def test_a_ledger_that_is_on_another_server_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".memvouch").mkdir()
    pointer = {"url": "https://memory.invalid", "ledger": "0" * 64}
    Path(".memvouch/server.json").write_text(json.dumps(pointer))
    assert "server's machine" in refusal("service", "install")["hint"]


def test_a_masked_unit_is_left_alone(ledger):
    unit = Path(answer("service", "status")["file"])
    unit.parent.mkdir(parents=True)
    unit.symlink_to(os.devnull)
    assert "symbolic link" in refusal("service", "install")["message"]
    assert unit.is_symlink()


@pytest.mark.skipif(ANALYZE is None, reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(ledger, tmp_path):
    unit = Path(answer("service", "install")["file"])

    def complaints():
        done = subprocess.run(
            [ANALYZE, "verify", "--user", "--man=no", unit],
            env={"HOME": os.environ["HOME"], "XDG_RUNTIME_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        return [line for line in done.stderr.splitlines() if unit.name in line]

    assert complaints() == []
    unit.write_text(unit.read_text().replace("Restart=always", "Restart=ever"))
    assert complaints()
