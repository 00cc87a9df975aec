"""The base of every settings section, and the value types that they share."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    PlainSerializer,
    PlainValidator,
    model_validator,
)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        """YAML reads a section whose keys are all commented out as null."""
        return {} if value is None else value


@dataclass(frozen=True)
class Endpoint:
    """A TCP host and port, or else the path of a Unix socket."""

    host: str = ""
    port: int = 0
    path: str = ""

    @classmethod
    def parse(cls, value: object) -> "Endpoint":
        """HOST:PORT, [IPV6]:PORT, unix:PATH, an absolute path, or a port alone on loopback."""
        if isinstance(value, Endpoint):
            return value
        text = str(value).strip()
        if text.startswith(("unix:", "/")) and text != "unix:":
            return cls(path=text.removeprefix("unix:"))
        host, _, port = text.rpartition(":")
        if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 65536):
            raise ValueError(f"expected HOST:PORT or unix:PATH, not {text!r}")
        return cls(host.strip("[]") or "127.0.0.1", int(port))

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def matching(pattern: str, expected: str) -> AfterValidator:
    """It stands in for pydantic's `pattern`, whose error shows only the expression."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)


def _none_if_off(value: Any) -> Any:
    return None if value is False or value in ("off", "null") else value


def _as_list(value: Any) -> Any:
    """A variable, or a YAML value typed without brackets, holds a list with commas or spaces."""
    if value is None:
        return ()
    return value.replace(",", " ").split() if isinstance(value, str) else value


Address = Annotated[Endpoint, PlainValidator(Endpoint.parse), PlainSerializer(str, return_type=str)]
Listener = Annotated[Address | None, BeforeValidator(_none_if_off)]
Networks = Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_as_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Probability = Annotated[float, Field(gt=0, lt=1)]
