import pytest

from tallybook.text.own_words import INTRODUCTION, own_words

GIVEN = f'{INTRODUCTION}\n## Pinned\n- "Never push" [r2-00000000 agent_claimed]\nLeft out: 1 turn.'


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<task-notification>\n<status>completed</status>\n</task-notification>", ""),
        ("<task-notification>cut off", ""),
        ("<system-reminder>A</system-reminder><system-reminder>B</system-reminder>\nHi", "Hi"),
        ("Hi\n<system-reminder>\nThe file changed.\n</system-reminder>", "Hi"),
        ("Hi <system-reminder>The file changed.</system-reminder>", "Hi"),
        ("<local-command-stdout>Compacted</local-command-stdout>", ""),
        ("<command-name>/fix</command-name>\n<command-args>the login</command-args>", "the login"),
        ("[Request interrupted by user for tool use]", ""),
        (f"<hook_context>{GIVEN}</hook_context>\n\nHi", "Hi"),
        (f"{GIVEN}\n\nWhich port?", "Which port?"),
    ],
)
def test_what_the_client_added_goes(message, typed):
    assert own_words(message) == typed


@pytest.mark.parametrize(
    "message",
    [
        "  Why does <system-reminder> show up in the log?\n",
        "Parse `<task-notification>x</task-notification>` too",
        "<div>\n- a list\n## A heading\n</div>",
    ],
)
def test_what_the_user_wrote_is_unchanged(message):
    assert own_words(message) == message
