"""A limit on everything that a stranger controls."""

from pydantic import Field, PositiveFloat, PositiveInt

from bayesmilter.config.section import Section


class Limits(Section):
    """Past a scanning limit mail is scored on what was read; past the others it is refused."""

    reach_bytes: PositiveInt = Field(
        16_777_216, description="Scanning: how far into a message its text is looked for."
    )
    scan_bytes: PositiveInt = Field(
        524_288, description="Scanning: bytes of text and markup read of each message."
    )
    header_bytes: PositiveInt = Field(8192, description="Scanning: bytes read of each header.")
    headers: PositiveInt = Field(1000, description="Scanning: headers read of each part.")
    parts: PositiveInt = Field(500, description="Scanning: MIME parts with text that are read.")
    depth: PositiveInt = Field(30, description="Scanning: levels of nested MIME parts.")
    words: PositiveInt = Field(
        2000, description="Scanning: words of the text that become tokens; also tokens of links."
    )
    message_bytes: PositiveInt = Field(
        157_286_400, description="Size of a message, at any listener (spamd: once decompressed)."
    )
    recipients: PositiveInt = Field(10_000, description="Recipients of one message.")
    connections: PositiveInt = Field(1000, description="Open connections of each worker.")
    idle_seconds: PositiveFloat = Field(600, description="Silence from a client.")
    message_seconds: PositiveFloat = Field(3600, description="Time to receive one message.")
    milter_frame_bytes: PositiveInt = Field(2_097_152, description="Size of one milter packet.")
    http_body_bytes: PositiveInt = Field(33_554_432, description="Size of an HTTP request body.")

    @property
    def read_bytes(self) -> int:
        """Says how much of a raw message to pass on for scanning: what follows changes nothing."""
        return max(self.reach_bytes, 2 * self.scan_bytes)  # scan_bytes counts a CRLF as one byte
