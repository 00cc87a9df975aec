"""Stores that earlier releases made."""

import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.learning.integrity import import_lines
from bayesmilter.learning.ledger import record_all
from bayesmilter.learning.weighing import weigh_model_in_use
from bayesmilter.proof.claims import Claims
from bayesmilter.records.lessons import Kind, NewLesson, Origin
from bayesmilter.store.db.database import Database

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
    settings, origin = Settings(), Origin(Kind.TRAINING, "admin", "train")
    imprints = ((x, Reading(raw, settings, 1).imprint([1])) for x, raw in mail)
    lessons = [
        NewLesson(replace(y, claims=Claims(), addresses=b""), x, origin, time.time())
        for x, y in imprints
    ]
    with Database(url) as database:
        import_lines(database, [json.dumps(header).encode(), b'{"rows": 0}'])
        record_all(database, "full", lessons)
        weigh_model_in_use(database, settings)
    return url
