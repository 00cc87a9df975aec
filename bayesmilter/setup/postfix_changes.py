"""Our changes to main.cf and master.cf, and their removal.

Lists gain only a reference to a setting of our own, such as $bayesmilter_milter. So the site's
entries stay as written, and ours can be found again whatever the admin has done since.
"""

import re
from collections.abc import Sequence

from bayesmilter.config.section import Endpoint
from bayesmilter.setup import SetupError
from bayesmilter.setup.postconf import Draft, Service, items
from bayesmilter.setup.record import Replacement
from bayesmilter.setup.site_files import recipe
from bayesmilter.setup.survey import Site

_MILTER, _ALIASES, _TRANSPORT = "bayesmilter_milter", "bayesmilter_aliases", "bayesmilter-lmtp"
_OUR_ENTRY = re.compile(r"[,\s]*\$[({]?bayesmilter_(?:milter|aliases)\b[)}]?")
# Postfix looks these up under the transport's name, so ours must be given the site's values.
_TRANSPORT_LIMITS = ("destination_recipient_limit", "destination_concurrency_limit")


class PostfixEditor:
    def __init__(self, site: Site, draft: Draft) -> None:
        self._site, self._draft = site, draft
        self.replacements: list[Replacement] = []

    def add_milter(self, listener: Endpoint) -> None:
        """It goes last, to see what the other milters add. While it is down, mail passes."""
        self._set(_MILTER, f"{{ inet:{listener}, default_action=accept }}")
        self._append("smtpd_milters", _MILTER)
        for service in self._site.postfix.smtp_servers:
            own_list = service.overrides.get("smtpd_milters")
            if self._site.is_way_back(service):
                if own_list is None and not self._site.postfix.skips("no_milters", service):
                    self._draft.set(_MILTER, "", service)
            elif own_list is not None and (own_list or self._takes_logins(service)):
                milters = _without_spaces(f"{own_list},${_MILTER}")
                self._draft.set("smtpd_milters", milters, service)

    def add_report_addresses(self, addresses: Sequence[str]) -> None:
        """The milter takes reports, so the postmaster gets only those sent while it is down."""
        pairs = ", ".join(f"{address}=postmaster" for address in addresses)
        self._set(_ALIASES, f"inline:{{ {pairs} }}")
        self._append("virtual_alias_maps", _ALIASES)

    def deliver_through(self, listener: Endpoint) -> None:
        postfix, settings = self._site.postfix, self._site.lmtp_settings
        self._draft.add_service(self._transport_entry(postfix.value(settings[0])))
        for name in settings:
            self._set(name, f"{_TRANSPORT}:inet:{listener}")
        earlier_name = postfix.value(settings[0]).partition(":")[0]
        for limit in _TRANSPORT_LIMITS:
            if f"{earlier_name}_{limit}" in postfix.explicit:
                self._set(f"{_TRANSPORT}_{limit}", postfix.explicit[f"{earlier_name}_{limit}"])
        if postfix.value("smtpd_sasl_authenticated_header") != "yes":
            self._set("smtpd_sasl_authenticated_header", "yes")

    def _transport_entry(self, earlier: str) -> str:
        """It keeps the arguments of the transport that it replaces, such as flags=O."""
        transport = self._site.postfix.transport(earlier)
        assert transport
        shipped = recipe("postfix/lmtp/master.cf")
        first, *options = [x for x in shipped.splitlines() if x and not x.startswith("#")]
        arguments = [f"    {word}" for word in _arguments(transport.arguments)]
        theirs = [line for line in arguments if line.lstrip().startswith("-o ")]
        rest = [line for line in arguments if line not in theirs]
        return "\n".join([first, *theirs, *options, *rest]) + "\n"

    def _takes_logins(self, service: Service) -> bool:
        return self._site.postfix.value("smtpd_sasl_auth_enable", service) == "yes"

    def _append(self, name: str, ours: str) -> None:
        self._set(name, f"{self._draft.as_written(name)}, ${ours}".lstrip(", "))

    def _set(self, name: str, value: str) -> None:
        before = self._draft.explicit.get(name)
        self.replacements.append(Replacement(key=(name,), before=before, after=value))
        self._draft.set(name, value)


def take_out(draft: Draft, replacements: Sequence[Replacement]) -> None:
    """Cleans files that were edited since. Raises SetupError if mail would still come to us."""
    for replacement in replacements:
        (name,) = replacement.key
        value = draft.explicit.get(name)
        if value is not None and (value == replacement.after or name.startswith("bayesmilter")):
            draft.set(name, replacement.before)
    for name, value in draft.explicit.items():
        if _OUR_ENTRY.search(value):
            draft.set(name, _OUR_ENTRY.sub("", value).lstrip(", "))
    for service in draft.services:
        if service.name == _TRANSPORT:
            draft.remove_service(service)
            continue
        for name, value in service.overrides.items():
            if name == _MILTER:
                draft.set(name, None, service)
            elif _OUR_ENTRY.search(value):
                draft.set(name, _without_spaces(_OUR_ENTRY.sub("", value)), service)
    for name, value in draft.explicit.items():
        if _TRANSPORT in value:
            raise SetupError(
                f"{name} in main.cf was changed by hand and still names {_TRANSPORT}; point it"
                " back at Dovecot first"
            )


def _without_spaces(milters: str) -> str:
    """An option in master.cf may have none."""
    compact = (re.sub(r"\s*([={},])\s*", r"\1", item) for item in items(milters))
    return ",".join(re.sub(r"\s+", ",", item) for item in compact)


def _arguments(text: str) -> list[str]:
    return re.findall(r"(?:-o )?(?:\{[^}]*\}|\S+)", text)
