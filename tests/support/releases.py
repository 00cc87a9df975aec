"""Stores that earlier releases made."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from bayesmilter.classifier import imprint_of, read
from bayesmilter.config.settings import Settings
from bayesmilter.store.database import Database
from bayesmilter.store.ledger import Lesson, record
from bayesmilter.store.transfer import import_lines
from bayesmilter.teacher import Teacher

FIXTURES = Path(__file__).resolve().parents[1] / "release" / "fixtures"
FIRST = FIXTURES / "1.0.0"


def fill_from(release, url):
    """Makes the empty store at this URL a copy of that release's, not yet upgraded."""
    if url.startswith("sqlite:///"):
        shutil.copy(release / "store.sqlite", url.removeprefix("sqlite:///"))
    else:
        import psycopg

        with psycopg.connect(url) as connection:
            connection.execute((release / "postgres.sql").read_text())
    return url


def train_under_first_tokenizer(url, mail):
    """For a test that needs the mail itself: a store as if release 1.0.0 had learned it."""
    state = {"last_lesson": 0, "features": "full", "tokenizer_version": 1}
    header = {"format": "bayesmilter", "version": 1, "export": "00", "state": state}
    settings = Settings()
    imprints = ((x, imprint_of(read(raw, settings, 1), settings, [1])) for x, raw in mail)
    lessons = [
        Lesson(replace(y, sender="", addresses=b""), x, "admin", "train") for x, y in imprints
    ]
    with Database(url) as database:
        import_lines(database, [json.dumps(header).encode(), b'{"rows": 0}'])
        record(database, "full", lessons)
        Teacher(database, settings).reconsider()
    return url
