"""A message, read once for all who ask something of it."""

from collections.abc import Iterable
from functools import cached_property

from bayesmilter.addresses import canonical
from bayesmilter.config.settings import Settings
from bayesmilter.mail import authentication
from bayesmilter.mail.parties import named_addresses
from bayesmilter.mail.threads import thread_keys
from bayesmilter.records.imprint import Imprint, Sender, hash_addresses
from bayesmilter.tokenizer.tokenize import VERSION, read_message
from bayesmilter.tokenizer.tokens import Tokens

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"


class Reading:
    """Any bytes can be read, so nothing here raises."""

    def __init__(self, raw: bytes | bytearray, settings: Settings, version: int = VERSION) -> None:
        self.raw, self._settings = raw, settings
        self.message, self.tokens = read_message(raw, settings, version)
        self._by_version = {version: self.tokens}

    def tokens_under(self, version: int) -> Tokens:
        if version not in self._by_version:
            self._by_version[version] = read_message(self.raw, self._settings, version)[1]
        return self._by_version[version]

    @property
    def is_gtube(self) -> bool:
        return GTUBE in self.message.entities[0].body

    @cached_property
    def identity(self) -> str:
        return self.message.identity()

    @cached_property
    def sender(self) -> Sender:
        top = self.message.entities[0]
        address = authentication.author_address(top)
        results = authentication.trusted_results(top, self._settings.tokenizer.authserv_ids)
        return Sender(
            address,
            is_vouched=authentication.vouch_for(address, results),
            is_disowned=authentication.disown(results),
            claimed=authentication.header_addresses(top.field(b"from")),
            thread=thread_keys(top),
        )

    def imprint(self, versions: Iterable[int], recipients: Iterable[str] = ()) -> Imprint:
        """Returns what the store keeps of it, with its keys under each of these versions."""
        tokens = {version: self.tokens_under(version) for version in versions}
        addresses = named_addresses(self.message.entities[0]).union(map(canonical, recipients))
        return Imprint(
            self.identity,
            self.message.subject,
            self.sender,
            hash_addresses(sorted(addresses - {""})),
            {version: each.keys for version, each in tokens.items()},
            {version: each.opening for version, each in tokens.items()},
        )
