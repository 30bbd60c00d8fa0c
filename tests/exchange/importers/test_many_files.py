"""A folder's files are not each compared with every earlier one."""

import json

from tallybook.exchange.intake import samples
from tallybook.projections.tables import names


def write_chats(folder, count):
    for number in range(count):
        said = ["Hello", f"About {number}", f"More on {number}"]
        (file := folder / str(number) / "chat.json").parent.mkdir(parents=True)
        file.write_text(json.dumps([{"role": "user", "content": text} for text in said]))
    return folder


def test_the_work_for_each_transcript_without_ids_stays_level(book, tmp_path, monkeypatch):
    calls = []
    for module, name in (samples, "fingerprint"), (names, "episode_number"):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real: calls.append(1) or real(*given))
    folder = write_chats(tmp_path / "chats", 40)
    assert book.import_file(path=folder).imported == 120
    assert book.list_episodes().total == 40
    moved = folder.rename(tmp_path / "moved")
    again = book.import_file(path=moved)
    assert (again.imported, again.already_present) == (0, 120)
    # Comparing each file with each takes over 20,000.
    assert len(calls) < 2_000
