"""What the store keeps, and for how long."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from bayesmilter.config.section import Section


class Journal(Section):
    """The record of scanned mail, for `history`, `explain --id` and inline forwards."""

    enabled: bool = Field(True, description="When off, only anonymous totals are kept.")
    days: PositiveFloat = Field(30, description="How long an entry is kept.")
    max_entries: PositiveInt = Field(1_000_000, description="The oldest beyond this are dropped.")
    token_days: NonNegativeFloat = Field(
        7, description="How long a message's hashed tokens are kept, to correct or recheck it."
    )
    max_token_entries: NonNegativeInt = Field(
        120_000, description="Most messages whose tokens are kept, in at most 6 kB each on average."
    )


class Expiry(Section):
    """The daemon drops old lessons, which bounds the store."""

    max_lessons: PositiveInt = Field(
        100_000, description="Beyond this the larger class loses its oldest lessons."
    )
    days: PositiveFloat | None = Field(None, description="Also drop lessons older than this.")
    keep: NonNegativeInt = Field(1000, description="Age never takes a class below this many.")
