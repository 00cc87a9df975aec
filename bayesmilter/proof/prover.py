"""Finding out what is proven of a message. Never raises.

Our own servers' Authentication-Results cost nothing to read. Signatures cost a look-up, so the
libraries that verify them are imported only when a proof is first wanted.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from bayesmilter.addresses import canonical, domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.mail.authentication import CheckResult
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import Lack, Proof, are_aligned

if TYPE_CHECKING:
    from bayesmilter.proof.keys import KeyCache
    from bayesmilter.proof.signatures import Signature

# For each method, the properties that may name the domain that it checked, the best first.
_CHECKED_DOMAIN = {
    "dmarc": ("header.from",),
    "dkim": ("header.d", "header.i"),
    "spf": ("smtp.mailfrom",),
}


@dataclass(frozen=True, slots=True)
class Inquiry:
    """All that the message itself shows. Only the signers' keys can add to it."""

    proof: Proof
    signatures: Sequence["Signature"] = ()


def proof_at_hand(
    claims: Claims, results: Sequence[CheckResult], is_signed: bool, settings: Settings
) -> Proof:
    """Goes by the header alone. Its lack is UNCHECKED if a signature might prove the From."""
    of_list = _voucher(results, claims.list_id, is_of_author=False)
    if any(result.method == "dmarc" and result.outcome == "fail" for result in results):
        return Proof("", of_list, Lack.DISOWNED)
    if of_author := _voucher(results, domain_of(claims.author), is_of_author=True):
        return Proof(of_author, of_list)
    if not claims.author:
        return Proof("", of_list, Lack.NO_AUTHOR)
    if not is_signed:
        return Proof("", of_list, Lack.UNSIGNED)
    return Proof("", of_list, Lack.UNCHECKED if settings.dkim.is_on else Lack.OFF)


def inquire(raw: bytes, claims: Claims, at_hand: Proof, settings: Settings) -> Inquiry:
    """Takes time in proportion to the message, and asks nobody."""
    if at_hand.lack in (Lack.UNSIGNED, Lack.NO_AUTHOR) or not settings.dkim.is_on:
        return Inquiry(at_hand)
    from bayesmilter.proof.signatures import usable_signatures

    is_whole = len(raw) < settings.limits.read_bytes  # Listeners pass on only that much.
    signatures, lack = usable_signatures(raw, claims) if is_whole else ([], Lack.TOO_LARGE)
    if at_hand.lack == Lack.UNCHECKED:
        return Inquiry(replace(at_hand, lack=lack), signatures)
    return Inquiry(at_hand, [signature for signature in signatures if signature.is_for_list])


class Prover:
    """Keeps the keys that it has fetched. An inquiry takes it two seconds at most."""

    async def conclude(self, inquiry: Inquiry, settings: Settings) -> Proof:
        proof = inquiry.proof
        faults = await asyncio.gather(*(self._fault(x, settings) for x in inquiry.signatures))
        for signature, fault in zip(inquiry.signatures, faults, strict=True):
            by_dkim = f"dkim:{signature.domain}"
            if signature.is_for_author and proof.lack not in (None, Lack.DISOWNED):
                proof = replace(proof, of_author="" if fault else by_dkim, lack=fault)
            if signature.is_for_list and not fault:
                proof = replace(proof, of_list=by_dkim)
        return proof

    def wait_for(self, inquiries: Sequence[Inquiry], settings: Settings) -> list[Proof]:
        """It serves callers that cannot await. The look-ups share one wait."""
        if not any(inquiry.signatures for inquiry in inquiries):
            return [inquiry.proof for inquiry in inquiries]

        async def conclude_all() -> list[Proof]:
            return await asyncio.gather(*(self.conclude(x, settings) for x in inquiries))

        with ThreadPoolExecutor(1) as thread:  # the caller's own may be running an event loop
            return thread.submit(asyncio.run, conclude_all()).result()

    async def _fault(self, signature: "Signature", settings: Settings) -> Lack | None:
        from bayesmilter.proof.keys import NoAnswer

        try:
            return signature.fault_under(await self._keys.record(signature.key_name, settings.dkim))
        except NoAnswer:
            return Lack.NO_ANSWER

    @cached_property
    def _keys(self) -> "KeyCache":
        from bayesmilter.proof.keys import KeyCache

        return KeyCache()


def _voucher(results: Sequence[CheckResult], domain: str, *, is_of_author: bool) -> str:
    """Returns the first check that passed for a domain which is aligned with this one."""
    for result in results:
        if result.outcome == "pass" and result.is_sound and result.method in _CHECKED_DOMAIN:
            named = filter(None, map(result.properties.get, _CHECKED_DOMAIN[result.method]))
            implied = domain if is_of_author and result.method == "dmarc" else ""
            checked = domain_of(canonical("@" + next(named, implied)))
            if are_aligned(domain, checked):
                return f"{result.method}:{checked}"
    return ""
