"""Opaque signed mail (RFC 8551 3.5.2), whose text lies within the signature. None is checked."""

from bayesmilter.mail.formats.allowance import Allowance


def signed_content(data: bytes, allowance: Allowance) -> bytes:
    """Returns the MIME entity that was signed.

    It is empty for anything else, such as encrypted mail.
    """
    from asn1crypto.cms import ContentInfo

    found: list[object] = []

    def read() -> None:
        found.append(ContentInfo.load(data)["content"]["encap_content_info"]["content"].native)

    allowance.run(read)
    return found[0] if found and isinstance(found[0], bytes) else b""
