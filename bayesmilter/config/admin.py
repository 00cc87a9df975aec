"""The HTTP listener, and when the stats warn."""

from pydantic import Field, PositiveFloat, SecretStr

from bayesmilter.config.section import Listener, Probability, Section


class Warnings(Section):
    """When `stats`, the console and the metrics warn. null turns a warning off."""

    class_ratio: float | None = Field(
        10, gt=1, description="One class has more than this many times the other's lessons."
    )
    feedback_days: PositiveFloat | None = Field(
        14, description="Mail flows, but nobody has corrected a message for this many days."
    )
    rise_factor: float | None = Field(
        3, gt=1, description="Mistakes, or unjudged mail, exceed this many times their usual share."
    )
    reporter_share: Probability | None = Field(
        0.75, description="One reporter made more than this share of the week's corrections."
    )
    cap_share: Probability | None = Field(
        0.9, description="The lessons have reached this share of expiry.max_lessons."
    )


class Admin(Section):
    """The HTTP API, metrics and console."""

    listen: Listener = Field(None, description="HOST:PORT or unix:PATH.")
    token: SecretStr | None = Field(
        None, description="Needed for all but health and metrics: `openssl rand -hex 24` makes one."
    )
    store_seconds: PositiveFloat = Field(
        30, description="How long a request waits for the store. Health and metrics wait 5 at most."
    )
    warnings: Warnings = Field(default_factory=Warnings)
