"""What `clew` does only on a terminal."""

import os
import pty
import subprocess

from conftest import ROOT


def on_terminal(*command):
    reader, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    screen = b""
    with open(reader, "rb", buffering=0) as output:
        try:
            while chunk := output.read(4096):
                screen += chunk
        except OSError:  # This is how a terminal says that the program has ended.
            pass
    process.wait()
    return screen.decode()


def test_subset_sum_stops_at_20_matches_unless_asked_for_all(binaries):
    command = [binaries / "clew", "subset-sum", ROOT / "examples/invoices.csv"]
    command += ["--target", "2000", "--tolerance", "500"]
    screen = on_terminal(*command)
    assert "match 20" in screen and "match 21" not in screen
    assert "ambiguous: at least 20 matches" in screen and "--all" in screen
    assert "match 21" in on_terminal(*command, "--all")


def test_a_long_search_shows_a_progress_bar(binaries):
    screen = on_terminal(binaries / "clew", "queens", "24", "--count", "--time-limit", "1500ms")
    assert "%" in screen and screen.rstrip().endswith("stopped after 1s 500ms")
