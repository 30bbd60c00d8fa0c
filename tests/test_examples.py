import subprocess
import sys

from support import ROOT


def test_the_assistant_keeps_its_users_apart(tmp_path):
    command = [sys.executable, str(ROOT / "examples" / "assistant.py")]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    parts = dict(part.split("\n", 1) for part in printed.stdout.split("--- ")[1:])
    assert parts.keys() == {"ana", "bo", "erasure finished, audit pass"}
    for user, own, others in (("ana", "rooibos", "espresso"), ("bo", "espresso", "rooibos")):
        assert own in parts[user] and "free on Fridays" in parts[user]
        assert others not in parts[user]
