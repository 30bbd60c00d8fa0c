import pytest

from tallybook.text import changes


def revises(later, earlier):
    found, sentences = changes.changes_in(later), changes.sentences_of(earlier)
    return any(changes.revises(change, one) for change in found for one in sentences)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Run it on port 8080.", "8080 clashes with the proxy, make it 9000"),
        ("We'll deploy to Fly.io.", "We're leaving Fly, move to Render"),
        ("we'll use npm", "npm is too slow, switch to pnpm"),
        ("Use Python 3.10.", "Could you bump Python to 3.12?"),
        ("The default branch is master.", "I renamed the default branch to main."),
        ("styling is done with Tailwind", "drop Tailwind, we're using CSS modules"),
    ],
)
def test_a_change_revises_what_it_names(earlier, later):
    assert revises(later, earlier)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Switch to Postgres", "Right, we switched to Postgres."),
        ("We use Redis.", "Should we move from Redis to Valkey?"),
        ("Add a button to the form.", "Change the button colour to red."),
        ("Thanks Maria, I love the studio!", "Yeah, Maria, let's make the studio look great."),
        ("Run it on port 8080.", "Port 8080 works."),
    ],
)
def test_repeating_asking_and_chatting_revise_nothing(earlier, later):
    assert not revises(later, earlier)
