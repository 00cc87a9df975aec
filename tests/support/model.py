"""A trained pipeline with no store behind it."""

import time

import numpy as np

from bayesmilter.bayes.counts import CountTable, Totals
from bayesmilter.config.settings import Settings
from bayesmilter.judging.judge import FixedModel, Judge
from bayesmilter.judging.pipeline import Pipeline
from bayesmilter.judging.reading import Reading
from tests.support.mail import message


def trained_pipeline(record=lambda scan: None, **sections):
    """It knows message("spam", n) from message("ham", n). `sections` are as in the YAML file."""
    settings = Settings.model_validate(sections)
    table = CountTable(totals=Totals(60, 60, 60, 60))
    for label, change in (("spam", (1, 0)), ("ham", (0, 1))):
        for number in range(60):
            table.add(Reading(message(label, number), settings).tokens.keys, np.int32(change))
    return Pipeline(Judge(settings, FixedModel(table)), record, time.time)
