"""All the settings, as one immutable value."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from bayesmilter.addresses import ascii_domain
from bayesmilter.config.admin import Admin
from bayesmilter.config.daemon import Daemon
from bayesmilter.config.dkim import Dkim
from bayesmilter.config.feedback import Feedback
from bayesmilter.config.limits import Limits
from bayesmilter.config.listeners import Access, Milter, Relay, Smtp, Spamd
from bayesmilter.config.policy import Headers, Policy
from bayesmilter.config.scoring import Scoring, Tokenizer, Training
from bayesmilter.config.section import Section
from bayesmilter.config.storage import Expiry, Journal
from bayesmilter.config.tending import Digest, Tend
from bayesmilter.config.users import Users

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "classic": {
        "tokenizer": {"features": "words"},
        "scoring": {"estimator": "mle", "family_limit": None, "fingerprints": False},
        "training": {"margin": None, "max_weight": 1, "ordinary_mail": False},
        "policy": {"spam_threshold": 0.9, "ham_threshold": 0.5},
    },
    "textbook": {
        "tokenizer": {"features": "textbook"},
        "scoring": {"method": "naive_bayes", "estimator": "mle"},
        "training": {"margin": None, "max_weight": 1, "ordinary_mail": False},
        "policy": {"spam_threshold": 0.5, "ham_threshold": 0.5},
    },
}


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            result[key] = merged(base[key], value or {})
        else:
            result[key] = value
    return result


class Settings(Section):
    database: str = Field(
        "sqlite:///~/.local/share/bayesmilter/store.db",
        repr=False,
        description="An SQLAlchemy URL: sqlite:///PATH or postgresql://USER@HOST/NAME.",
    )
    preset: Literal["default", "classic", "textbook"] = Field(
        "default",
        description="Other defaults for tokenizer, scoring, training and policy. classic is the"
        " plain six-step rule; textbook is whole-message naive Bayes.",
    )
    smtp: Smtp = Field(default_factory=Smtp)
    relay: Relay = Field(default_factory=Relay)
    milter: Milter = Field(default_factory=Milter)
    spamd: Spamd = Field(default_factory=Spamd)
    access: Access = Field(default_factory=Access)
    daemon: Daemon = Field(default_factory=Daemon)
    policy: Policy = Field(default_factory=Policy)
    headers: Headers = Field(default_factory=Headers)
    users: Users = Field(default_factory=Users)
    dkim: Dkim = Field(default_factory=Dkim)
    feedback: Feedback = Field(default_factory=Feedback)
    tend: Tend = Field(default_factory=Tend)
    digest: Digest = Field(default_factory=Digest)
    journal: Journal = Field(default_factory=Journal)
    admin: Admin = Field(default_factory=Admin)
    tokenizer: Tokenizer = Field(default_factory=Tokenizer)
    scoring: Scoring = Field(default_factory=Scoring)
    training: Training = Field(default_factory=Training)
    expiry: Expiry = Field(default_factory=Expiry)
    limits: Limits = Field(default_factory=Limits)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return merged(PRESETS.get(str(values.get("preset")), {}), values)

    @model_validator(mode="after")
    def _take_reports_on_every_domain(self) -> Self:
        domains = [ascii_domain(name.lstrip("@")) for name in self.users.domains]
        self.feedback.extend_to(domains, taken=self.users.aliases)
        return self
