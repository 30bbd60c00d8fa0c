"""A real PostgreSQL, and hosts that each have a home and a file of their own."""

import os
from importlib.util import find_spec
from itertools import count
from unittest import mock

import pytest
from fault_harness import postgres as server

import tallybook

_SCHEMAS = count(1)


@pytest.fixture(scope="session")
def _server():
    if not (server.programs() and find_spec("psycopg")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("needs PostgreSQL's server programs (`initdb`) and the `postgres` extra")
    with server.Postgres() as running:
        yield running


@pytest.fixture
def postgres(_server):
    _server.start()
    return _server


class Host:
    def __init__(self, team, name):
        self.team, self.name = team, name
        self.home, self.path = team.folder / name / "home", team.folder / name / "book.db"

    def at_home(self):
        return mock.patch.dict(os.environ, TALLYBOOK_HOME=str(self.home))

    def open(self, **options):
        with self.at_home():
            self.team.books.append(tallybook.open(self.path, **options))
        return self.team.books[-1]

    def join(self, **options):
        with self.at_home():
            return tallybook.join(self.path, **{"name": self.name, **self.team.place, **options})


class Team:
    """`a` has shared a ledger with one fact in it."""

    def __init__(self, postgres, folder):
        self.postgres, self.folder, self.books = postgres, folder, []
        self.schema = f"team{next(_SCHEMAS)}"
        self.place = {"url": postgres.url, "schema": self.schema}
        self.a = self.host("a").open()
        self.fact = self.a.record_fact(key="city", value="Ghent", sources=["a form"])
        self.before = self.a.checkpoint()
        self.shared = self.a.share(name="a", **self.place)

    def host(self, name):
        return Host(self, name)

    def reader(self, name, **options):
        self.host(name).join(key=self.shared.key)
        return self.host(name).open(**options)

    def writer(self, name):
        book = self.reader(name)
        self.a.enrol_key(key=book.request_key().key)
        return book

    def sql(self, statement, *values):
        """As someone who controls the database."""
        return self.postgres.sql(statement.format(self.schema), *values)


@pytest.fixture
def team(postgres, tmp_path):
    made = Team(postgres, tmp_path)
    yield made
    for book in made.books:
        book.close()
