"""What a score means, and what is done to the message."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bayesmilter.config.section import Probability, Section, matching

HeaderName = Annotated[str, matching("[!-9;-~]+", "an ASCII header name, with no space or colon")]
SubjectTag = Annotated[str, matching("[!-~][ -~]{0,59}", "up to 60 printable ASCII characters")]


class Policy(Section):
    """Verdicts and actions. Thresholds are probabilities."""

    spam_threshold: Probability | Literal["auto"] = Field(
        "auto", description="At or above this, mail is spam. auto fits it to the site's lessons."
    )
    lost_ham_cost: float = Field(
        10, ge=1, le=10_000, description="auto: how many missed spam one lost ham is worth."
    )
    ham_threshold: Probability = Field(
        0.5, description="Below this, mail is ham. Between the two it is unsure."
    )
    subject_tag: SubjectTag | None = Field(
        None,
        description='ASCII text put before the subject of spam, such as "[SPAM]". Breaks DKIM.',
    )
    reject_above: Probability | None = Field(
        None,
        description="Refuse spam at or above this. Behind a queue (content_filter, LMTP) a refusal"
        " becomes a bounce to a forged sender.",
    )
    quarantine_above: Probability | None = Field(
        None, description="Milter only: ask the MTA to hold spam at or above this."
    )
    trial: bool = Field(
        False,
        description="Spam is tagged and not filed, as after `setup --trial`. Another filter's"
        " verdicts are noted, for `stats` to compare.",
    )
    on_failure: Literal["pass", "defer"] = Field(
        "pass", description="When mail cannot be scored: pass it on as unsure, or defer with 451."
    )

    @model_validator(mode="after")
    def _thresholds_are_ordered(self) -> Self:
        if self.spam_threshold != "auto" and self.ham_threshold > self.spam_threshold:
            raise ValueError("ham_threshold is above spam_threshold")
        return self


class Headers(Section):
    """The headers that we add. Incoming copies of them are removed."""

    verdict: HeaderName = Field("X-Bayesmilter", description="Verdict, probability and id.")
    spam_headers: bool = Field(
        True,
        description="Also write the next two. Turn off beside another filter, whose own are kept.",
    )
    flag: HeaderName = Field("X-Spam-Flag", description="YES on spam, absent otherwise.")
    status: HeaderName = Field("X-Spam-Status", description="Points, with 5.0 as the threshold.")
