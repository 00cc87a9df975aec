import subprocess
import sys
from pathlib import Path


def test_a_program_written_against_the_first_release_runs(sqlite_url):
    program = Path(__file__).with_name("program_for_1_0_0.py")
    done = subprocess.run([sys.executable, program, sqlite_url], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "ok\n")
