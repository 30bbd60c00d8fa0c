import unicodedata

import pytest

from tallybook.text.folding import fold


@pytest.mark.parametrize(("marks", "kept"), [("\u0301\u0316", 0), ("\u0e48\u0e38", 2)])
def test_a_long_run_of_marks_is_never_normalised_whole(monkeypatch, marks, kept):
    lengths, normalize = [], unicodedata.normalize

    def measured(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measured)
    assert len(fold("a" + marks * 1000)) == 1 + kept * 1000
    assert max(lengths) <= 32
