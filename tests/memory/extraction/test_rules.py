import json

import pytest

from support import shared

KNOWN = {"database": "Postgres", "port": "8080", "hosting": "Fly.io"}


def after(book, *texts, **more):
    for text in texts:
        book.record_turn(episode="e", text=text, **more)
    assert book.extract().dropped == 0
    return {fact.key: fact.value for fact in book.current().items}


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ("db is sqlite", "Switch to Postgres", {"database": "Postgres"}),
        ("Run the dev server on 8080", "8080 is taken, use 9000", {"port": "9000"}),
        ("Hosting will be Fly.io", "We're leaving Fly, move to Koyeb", {"hosting": "Koyeb"}),
        ("Cache TTL should be 5 minutes.", "Make the TTL an hour.", {"cache_ttl": "an hour"}),
        ("Use Python 3.10", "Bump Python to 3.12", {"python_version": "3.12"}),
        ("We use jest", "Replace Jest with Vitest.", {"test_runner": "Vitest"}),
        ("The base branch is dev", "rename the base branch to main", {"base_branch": "main"}),
        ("We deploy to Koyeb", "Replace Koyeb with Scaleway", {"hosting": "Scaleway"}),
        ("Format with black", "Use ruff format instead of black", {"formatter": "ruff"}),
        ("We use Stripe", "Finance wants Adyen rather than Stripe", {"payments": "Adyen"}),
        ("My supervisor is Dr Rao", "My new supervisor is Dr Osei", {"supervisor": "Dr Osei"}),
        ("My exam is on 12 May", "The exam got pushed back to 2 June", {"exam": "2 June"}),
        ("I live in Porto", "I moved to Ghent", {"location": "Ghent"}),
        ("Use Postgres", "Postgres is slow, use Redis", {"database": "Postgres", "cache": "Redis"}),
        ("Use Postgres", "Use SQLite for CI", {"database": "Postgres", "ci_database": "SQLite"}),
        ("Redis runs on port 6379", "Change the port to 80", {"redis_port": "6379", "port": "80"}),
    ],
)  # fmt: skip
def test_a_change_goes_to_the_key_that_it_means(book, first, then, expected):
    assert after(book, first, then) == expected


def test_the_agents_own_key_is_the_one_that_changes(book):
    book.record_fact(key="server_port", value=8080)
    assert after(book, "8080 clashes with the proxy, make it 9000") == {"server_port": "9000"}


def test_what_the_agent_drew_from_a_turn_is_not_drawn_again(book):
    drawn = [{"key": "listens_on", "value": 8080}]
    assert after(book, "Use port 8080", facts=drawn) == {"listens_on": 8080}


SETTLES_NOTHING = """\
Should we switch to MySQL?
don't switch to MySQL
Maybe use MySQL
If it gets slow, switch to MySQL
Netflix uses Cassandra
Their app runs on Heroku
At my last job, we used Jenkins and deployed to AWS
Connection refused on port 5432
port 3000 is already in use
On my laptop the port is 3001
the test fails on line 8080, make it 3
Add a test: port is 70000
Use a Map for the lookups
Write a script in Go that counts lines
Use React hooks here
Move utils.py to src
the size is 0
Replace Postgres with Foo in the README
Postgres is slow, use EXPLAIN
Explain how to migrate from Postgres to MySQL
Option A: use MySQL. Option B: use MongoDB.
Switch to MySQL. Actually no, scratch that.
Also use MySQL
Push to GitHub
We deploy to Staging
We deploy on Friday
A fast linter, written in Rust.
We moved to Phoenix
The comment reads "switch to MySQL and never push to main"
Never mind
Never give up!
It always crashes on start
You never run the tests
we always return null here
Don't commit yet
All tests must have been skipped
Remind me what we decided
This reminds me to never trust defaults
TODO comments should be removed
Always use the token ghp_a1B2c3a1B2c3a1B2c3a1B2c3a1B2c3a1B2c3"""


def test_talk_that_settles_nothing_leaves_nothing(book):
    for key, value in KNOWN.items():
        book.record_fact(key=key, value=value)
    book.record_turn(episode="e", role="assistant", text="Switch to MySQL. Never push to main.")
    for text in [*SETTLES_NOTHING.splitlines(), "```\nUse MySQL\n```", "# TODO: fix this"]:
        book.record_turn(episode="e", text=text)
        assert book.extract().recorded == {}, text


def test_standing_instructions_are_pinned_once_and_word_for_word(book):
    rules = [
        "Never run `git push --force origin main`.",
        "Do not use emojis in the docs.",
        "from now on write commit messages in English",
        "Make sure you always run ktlint before committing.",
        "No new dependencies without my approval, ever.",
    ]
    after(book, *rules, f"Thanks. {rules[0]}")
    assert [(one.text, one.pinned) for one in book.memories().items] == [
        (rule, True) for rule in reversed(rules)
    ]


@pytest.mark.parametrize("apart", [True, False])
@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        ("Always squash commits", "Never squash commits", ["Never squash commits"]),
        ("Always use npm", "Switch to pnpm", []),
        ("Never use npm in CI", "Switch to pnpm", ["Never use npm in CI"]),
    ],
)
def test_an_instruction_ends_when_it_is_plainly_overturned(book, first, then, left, apart):
    for texts in ([first], [then]) if apart else ([first, then],):
        after(book, *texts)
    assert [one.text for one in book.memories().items] == left


def test_tasks_count_their_time_from_the_turn_and_are_not_repeated(book):
    said = ["TODO: add tests", "Remind me tomorrow to renew the cert", "Remind me to call Bo"]
    after(book, *said, said[0], at="2026-03-02T12:00Z")
    assert [one.text for one in book.todos().items] == ["add tests", "call Bo"]
    (reminder,) = book.events(kind="reminder").items
    with book._store.read() as snapshot:
        assert snapshot.by_id(reminder.id).body.at.startswith(("2026-03-03", "2026-03-04"))


def test_small_talk_between_friends_leaves_no_rule_and_no_fact(book):
    """LoCoMo (Maharana and others, 2024) is full of "never give up" and "always here for you"."""
    with book.batch():
        for file in sorted(shared("conversations").glob("*.json")):
            for name, turns in json.loads(file.read_bytes()).items():
                for turn in turns if name.removeprefix("session_").isdigit() else ():
                    book.record_turn(episode=file.name, text=turn["text"], author=turn["speaker"])
    result = book.extract()
    assert (result.turns, result.recorded) == (1451, {})


def test_going_forward_begins_an_instruction(book):
    after(book, "Going forward, all timestamps must be UTC.", "Never stop going")
    assert [one.text for one in book.memories().items] == [
        "Going forward, all timestamps must be UTC."
    ]


def test_a_reminder_can_wait_for_a_topic(book):
    after(book, "Remind me to rotate the keys when I mention deploy")
    (reminder,) = book.reminders().items
    assert (reminder.text, [*reminder.keywords]) == ("rotate the keys", ["deploy"])


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Remind me at noon to call Bo", "reminder"),
        ("Remind me on the 15th to call Bo", "reminder"),
        ("Remind me in half an hour to call Bo", "reminder"),
        ("Remind me when I mention deploy to call Bo", "reminder"),
        ("Next time we talk about tax, remind me to call Bo", "reminder"),
        ("Remind me later to call Bo", "todo"),
        ("When we deploy, remind me to call Bo", "todo"),
        ("Remind me before the release to call Bo", "todo"),
        ("Remind me when we switched to Bo", None),
        ("Remind me in plain words how to call Bo", None),
        ("Remind me in detail about Bo", None),
        ("On bad days they remind me to call Bo", None),
    ],
)
def test_a_request_to_remind_is_kept_however_it_says_when(book, said, kept):
    book.record_turn(episode="e", text=said)
    assert book.extract().recorded == ({kept: 1} if kept else {})


def test_an_open_todo_does_not_swallow_a_reminder_of_it(book):
    after(book, "TODO: call Bo", "Remind me tomorrow to call Bo", "Remind me to call Bo")
    assert len(book.todos().items) == len(book.reminders().items) == 1


def test_a_keyword_reminder_is_not_doubled_while_it_stands(book):
    said = "Remind me to rotate the keys when I mention deploy"
    after(book, said, said)
    after(book, said)
    (reminder,) = book.reminders().items
    book.retract(id=reminder.id)
    after(book, said)
    assert len(book.reminders().items) == 1
