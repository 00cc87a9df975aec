"""The bytes of the milter protocol, version 6, without sockets. Bad input is a ProtocolError."""

import struct
from collections.abc import Mapping
from enum import IntFlag

from bayesmilter.errors import ProtocolError
from bayesmilter.listeners.smtp_wire import Reply, bare_address
from bayesmilter.mail.splice import HeaderEdits

VERSION = 6


class Command:
    """What the MTA sends: libmilter's SMFIC_* codes."""

    NEGOTIATE = b"O"
    MACROS = b"D"
    CONNECT = b"C"
    HELO = b"H"
    MAIL = b"M"
    RECIPIENT = b"R"
    DATA = b"T"
    HEADER = b"L"
    END_OF_HEADER = b"N"
    BODY = b"B"
    END_OF_MESSAGE = b"E"
    UNKNOWN = b"U"  # an SMTP command that the MTA does not know
    ABORT = b"A"  # the message ends; the SMTP connection goes on
    NEXT_CLIENT = b"K"  # the SMTP connection ends; ours goes on
    QUIT = b"Q"


class Response:
    """What we send: libmilter's SMFIR_* codes."""

    CONTINUE = b"c"
    ACCEPT = b"a"
    DISCARD = b"d"
    REPLY = b"y"
    DELETE_RECIPIENT = b"-"
    QUARANTINE = b"q"
    INSERT_HEADER = b"i"
    CHANGE_HEADER = b"m"  # to an empty value, it deletes


class Actions(IntFlag):
    """libmilter's SMFIF_* flags: what we ask leave to do."""

    ADD_HEADERS = 0x01
    DELETE_RECIPIENTS = 0x08
    CHANGE_HEADERS = 0x10
    QUARANTINE = 0x20


_ACTIONS = sum(Actions)


class Steps(IntFlag):
    """libmilter's SMFIP_* flags: what the MTA leaves out, and where it expects no reply."""

    NO_HELO = 0x2
    NO_REPLY_HEADER = 0x80
    NO_UNKNOWN = 0x100
    NO_REPLY_CONNECT = 0x1000
    NO_REPLY_MAIL = 0x4000
    NO_REPLY_DATA = 0x10000
    NO_REPLY_END_OF_HEADER = 0x40000
    NO_REPLY_BODY = 0x80000
    LEADING_SPACE = 0x100000


_SILENCED_BY = {
    Command.CONNECT: Steps.NO_REPLY_CONNECT,
    Command.MAIL: Steps.NO_REPLY_MAIL,
    Command.DATA: Steps.NO_REPLY_DATA,
    Command.HEADER: Steps.NO_REPLY_HEADER,
    Command.END_OF_HEADER: Steps.NO_REPLY_END_OF_HEADER,
    Command.BODY: Steps.NO_REPLY_BODY,
}


def frame(command: bytes, payload: bytes = b"") -> bytes:
    return (len(payload) + 1).to_bytes(4) + command + payload


CONTINUE = frame(Response.CONTINUE)
ACCEPT = frame(Response.ACCEPT)
DISCARD = frame(Response.DISCARD)


def take_frame(buffer: bytearray, limit: int) -> tuple[bytes, bytes] | None:
    """Removes one (command, payload) from `buffer`; None means read more."""
    if len(buffer) < 4:
        return None
    size = int.from_bytes(buffer[:4])
    if not 1 <= size <= limit:  # checked before waiting for the payload
        raise ProtocolError(f"a frame of {size} bytes, where limits.milter_frame_bytes is {limit}")
    if len(buffer) < 4 + size:
        return None
    command, payload = bytes(buffer[4:5]), bytes(buffer[5 : 4 + size])
    del buffer[: 4 + size]
    return command, payload


def negotiate(payload: bytes) -> tuple[Steps, bytes]:
    """Returns the steps that both sides know, and our answer."""
    if len(payload) < 12:
        raise ProtocolError("a short negotiation")
    version, actions, offered = struct.unpack_from("!III", payload)
    if version < 2 or actions & _ACTIONS != _ACTIONS:
        raise ProtocolError(f"version {version} with actions {actions:#x} cannot edit mail")
    steps = Steps(offered & sum(Steps))
    return steps, frame(
        Command.NEGOTIATE, struct.pack("!III", min(version, VERSION), _ACTIONS, steps)
    )


def unanswered(steps: Steps) -> frozenset[bytes]:
    return frozenset(command for command, step in _SILENCED_BY.items() if step in steps)


def strings(payload: bytes) -> list[bytes]:
    return payload.removesuffix(b"\0").split(b"\0")


def macros(payload: bytes) -> dict[bytes, bytes]:
    """Returns them by name, without braces. The payload's first byte is their command."""
    words = strings(payload[1:])
    return {name.strip(b"{}"): value for name, value in zip(words[::2], words[1::2], strict=False)}


def client_address(payload: bytes) -> str:
    """A connect command has a host name, NUL, family, port and address. Only an IP counts."""
    rest = payload.partition(b"\0")[2]
    if rest[:1] not in (b"4", b"6"):
        return ""
    return bare_address(strings(rest[3:])[0].decode(errors="replace"))


def refuse(reply: Reply) -> bytes:
    return frame(Response.REPLY, reply.wire + b"\0")


def delete_recipient(path: bytes) -> bytes:
    return frame(Response.DELETE_RECIPIENT, path + b"\0")


def quarantine(reason: str) -> bytes:
    return frame(Response.QUARANTINE, reason.encode() + b"\0")


def header_changes(
    edits: HeaderEdits, copies: Mapping[bytes, int], subject: bytes | None, steps: Steps
) -> bytes:
    """`copies` counts incoming headers by lower-case name; `subject` is the first one's value."""
    space = b" " if Steps.LEADING_SPACE in steps else b""
    added = [(name.encode(), value.encode()) for name, value in edits.add]
    frames = [
        _header(Response.CHANGE_HEADER, index, name.encode(), b"")
        for name in edits.remove
        for index in range(copies.get(name.lower().encode(), 0), 0, -1)  # or the rest would shift
    ]
    if edits.subject_tag and subject is None:
        added.append((b"Subject", edits.subject_tag.encode()))
    elif edits.subject_tag and subject is not None:
        frames.append(
            _header(
                Response.CHANGE_HEADER, 1, b"Subject", space + edits.tagged(subject.lstrip(b" \t"))
            )
        )
    frames += [
        _header(Response.INSERT_HEADER, 0, name, space + value) for name, value in reversed(added)
    ]
    return b"".join(frames)


def _header(command: bytes, index: int, name: bytes, value: bytes) -> bytes:
    return frame(command, index.to_bytes(4) + name + b"\0" + value + b"\0")
