"""Settings that are valid, but likely to lose mail or to let strangers in."""

from collections.abc import Callable
from ipaddress import ip_address

from bayesmilter.config.section import Endpoint, Networks
from bayesmilter.config.settings import Settings

_LOWEST_SAFE_THRESHOLD = 0.9
_FEWEST_SAFE_LESSONS = 10
_POSTFIX_MESSAGE_BYTES = 10_240_000  # its default message_size_limit
_WIDEST_SITE = {4: 16, 6: 32}  # prefix lengths; a wider public network is not one site's own


def harmful_settings(settings: Settings) -> dict[str, str]:
    """Says what can go wrong and what to do, by the key to change."""
    return {key: text for key, check in _CHECKS.items() if (text := check(settings))}


def _refusing_behind_a_queue(settings: Settings) -> str | None:
    if not (settings.policy.reject_above and settings.smtp.listen):
        return None
    harm = "each refusal becomes a bounce to a sender that spam forges"
    if settings.smtp.protocol == "lmtp":
        return f"LMTP comes after the MTA's queue, so {harm}. Remove it."
    return f"if the proxy is a content_filter, {harm}. Keep it only with smtpd_proxy_filter."


def _holding_without_a_milter(settings: Settings) -> str | None:
    if settings.policy.quarantine_above and not settings.milter.listen:
        return "only the milter can hold mail, and it is off, so this spam is delivered."
    return None


def _one_reply_for_many(settings: Settings) -> str | None:
    protocols = settings.smtp.protocol, settings.relay.protocol
    if settings.smtp.listen and protocols == ("smtp", "lmtp"):
        return "when one recipient is deferred, the others get the message twice. Use lmtp."
    return None


def _scored_never_or_twice(settings: Settings) -> str | None:
    milter, smtp = settings.milter, settings.smtp
    if not milter.listen:
        return None
    if not (milter.score_incoming or smtp.listen or settings.spamd.listen):
        return "no other listener is on, so no mail is scored."
    if milter.score_incoming and smtp.listen and smtp.protocol == "lmtp":
        return "mail that passes the milter and the LMTP proxy is counted twice. Set it to false."
    return None


def _low_threshold(settings: Settings) -> str | None:
    threshold = settings.policy.spam_threshold
    if settings.preset == "default" and threshold != "auto" and threshold < _LOWEST_SAFE_THRESHOLD:
        return "so low a threshold may send good mail to Junk. `auto` fits one to your mail."
    return None


def _judging_untrained(settings: Settings) -> str | None:
    if settings.scoring.min_lessons < _FEWEST_SAFE_LESSONS:
        return "a filter that has seen so little mail sends good mail to Junk."
    return None


def _small_messages(settings: Settings) -> str | None:
    if settings.limits.message_bytes < _POSTFIX_MESSAGE_BYTES:
        return "larger mail is refused, or behind a queue bounced. Keep it above the MTA's limit."
    return None


def _open_relay(settings: Settings) -> str | None:
    is_open = _is_reachable(settings.smtp.listen) and _has_strangers(settings.access.networks)
    if is_open and not settings.smtp.tls_client_ca:
        return "strangers can reach the proxy, which relays whatever it is given. List your MTAs."
    return None


def _open_teaching(settings: Settings) -> str | None:
    is_open = _is_reachable(settings.spamd.listen) and _has_strangers(settings.access.networks)
    if is_open and settings.spamd.allow_tell:
        return "strangers can teach the filter, under any name. Narrow access.networks."
    return None


def _open_reporting(settings: Settings) -> str | None:
    if _has_strangers(settings.feedback.trusted_networks):
        return "strangers can teach the filter by mail. List only your own networks."
    return None


def _is_reachable(listener: Endpoint | None) -> bool:
    """Says whether another host can reach it."""
    if not listener or listener.path:
        return False
    try:
        return not ip_address(listener.host).is_loopback
    except ValueError:
        return listener.host != "localhost"


def _has_strangers(networks: Networks) -> bool:
    return any(
        network.prefixlen < _WIDEST_SITE[network.version]
        and (network.prefixlen == 0 or network.is_global)
        for network in networks
    )


_CHECKS: dict[str, Callable[[Settings], str | None]] = {
    "policy.reject_above": _refusing_behind_a_queue,
    "policy.quarantine_above": _holding_without_a_milter,
    "smtp.protocol": _one_reply_for_many,
    "milter.score_incoming": _scored_never_or_twice,
    "policy.spam_threshold": _low_threshold,
    "scoring.min_lessons": _judging_untrained,
    "limits.message_bytes": _small_messages,
    "access.networks": _open_relay,
    "spamd.allow_tell": _open_teaching,
    "feedback.trusted_networks": _open_reporting,
}
