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
from bayesmilter.mail.authentication import Result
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


def proof_by_results(claims: Claims, results: Sequence[Result]) -> Proof | None:
    """From trusted Authentication-Results. None if they leave the From open."""
    if any(result.method == "dmarc" and result.outcome == "fail" for result in results):
        return Proof(lack=Lack.DISOWNED)
    of_author = _voucher(results, domain_of(claims.author), is_of_author=True)
    of_list = _voucher(results, claims.list_id, is_of_author=False)
    return Proof(of_author, of_list) if of_author else None


def inquire(raw: bytes, claims: Claims, results: Sequence[Result], settings: Settings) -> Inquiry:
    """Takes time in proportion to the message, and asks nobody."""
    by_results = proof_by_results(claims, results)
    if by_results and (by_results.of_list or not claims.list_id):
        return Inquiry(by_results)
    signatures: list[Signature] = []
    if not claims.author:
        lack = Lack.NO_AUTHOR
    elif not settings.dkim.is_on:
        lack = Lack.OFF
    elif len(raw) >= settings.limits.read_bytes:  # listeners pass on only this much of it
        lack = Lack.TOO_LARGE
    elif b"dkim-signature" not in raw.partition(b"\r\n\r\n")[0].lower():
        lack = Lack.UNSIGNED
    else:
        from bayesmilter.proof.signatures import usable_signatures

        signatures, lack = usable_signatures(raw, claims)
    of_list = _voucher(results, claims.list_id, is_of_author=False)
    return Inquiry(replace(by_results or Proof(lack=lack), of_list=of_list), signatures)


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
        """For callers that cannot await. The look-ups share one wait."""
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


def _voucher(results: Sequence[Result], domain: str, *, is_of_author: bool) -> str:
    """The first check that passed for a domain which is aligned with this one."""
    for result in results:
        if result.outcome == "pass" and result.is_sound and result.method in _CHECKED_DOMAIN:
            named = filter(None, map(result.properties.get, _CHECKED_DOMAIN[result.method]))
            implied = domain if is_of_author and result.method == "dmarc" else ""
            checked = domain_of(canonical("@" + next(named, implied)))
            if are_aligned(domain, checked):
                return f"{result.method}:{checked}"
    return ""
