"""Running `memvouch` on a real pseudo-terminal, with someone there to answer."""

import os
import select
import subprocess
from contextlib import suppress

import pytest

from support.cli import MEMVOUCH, environment


def attended(*arguments, answers=(), status=0, **variables):
    """Each answer is a prompt and what to type at it. Gives all that the terminal showed.

    What is typed may be a function, which is called once the prompt is there.
    """
    if not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command, env = [*MEMVOUCH, *map(str, arguments)], environment(NO_COLOR=1, **variables)
    screen = bytearray()

    def more():
        assert select.select([ours], [], [], 60)[0], f"It waits after:\n{screen.decode()}"
        before = len(screen)
        with suppress(OSError):  # how Linux tells of the end
            screen.extend(os.read(ours, 4096))
        return len(screen) > before

    # In a session of its own it has no other terminal to ask on.
    with subprocess.Popen(command, **streams, env=env, start_new_session=True) as running:
        os.close(theirs)
        try:
            for prompt, typed in answers:
                answered = len(screen)
                while prompt.encode() not in screen[answered:] or not screen.endswith(b": "):
                    assert more(), f"It never asked {prompt!r}:\n{screen.decode()}"
                os.write(ours, f"{typed() if callable(typed) else typed}\n".encode())
            while more():
                pass
            running.wait(60)
        finally:
            running.kill()
            os.close(ours)
    shown = screen.decode().replace("\r\n", "\n")
    assert running.returncode == status, shown
    assert "Traceback" not in shown, shown
    return shown
