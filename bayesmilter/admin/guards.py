"""What every HTTP request passes through: the token, the body limit, JSON errors, safe headers.

The token travels in a header and never in a cookie, so no other site can act with it.
"""

import asyncio
import hmac
import logging
from collections.abc import Mapping
from hashlib import sha256

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from bayesmilter.admin.call import NotFound
from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Server": "bayesmilter",
}


def admin_token(settings: Settings) -> str:
    return settings.admin.token.get_secret_value().strip() if settings.admin.token else ""


def require_token(request: web.Request, settings: Settings) -> None:
    scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
    token = admin_token(settings)
    # Digests have one length, so the comparison's time does not even tell the token's.
    ours, theirs = (sha256(x.encode(errors="replace")).digest() for x in (token, offered.strip()))
    if not (token and scheme.lower() == "bearer" and hmac.compare_digest(ours, theirs)):
        if offered:
            log.warning("wrong admin token from %s", request.remote or "a Unix socket")
        raise web.HTTPUnauthorized(
            text="send admin.token as 'Authorization: Bearer TOKEN'",
            headers={"WWW-Authenticate": "Bearer"},
        )


async def read_body(request: web.Request, limits: Limits) -> bytes:
    if request.content_type == "multipart/form-data":
        raise web.HTTPUnsupportedMediaType(text="send the message itself as the body, not a form")
    most = limits.http_body_bytes
    too_large = f"the body is over limits.http_body_bytes ({most})"
    if (request.content_length or 0) > most:
        raise web.HTTPRequestEntityTooLarge(most, 0, text=too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.message_seconds):
            while piece := await asyncio.wait_for(request.content.readany(), limits.idle_seconds):
                body += piece
                if len(body) > most:  # chunked or compressed
                    raise web.HTTPRequestEntityTooLarge(most, 0, text=too_large)
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="the body took too long to arrive") from None
    except (web.RequestPayloadError, ConnectionError):
        raise InputError("the body is damaged or cut short") from None
    return bytes(body)


@web.middleware
async def json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        kept = {k: error.headers[k] for k in ("Allow", "WWW-Authenticate") if k in error.headers}
        text = (error.text or error.reason).removeprefix(f"{error.status}: ")
        return error_response(error.status, text, kept)
    except InputError as error:
        return error_response(404 if isinstance(error, NotFound) else 400, str(error))
    except Exception:
        log.exception("%s %s failed", request.method, printable(request.path, 100))
        return error_response(500, "the daemon failed at this; its log says why")


def error_response(
    status: int, text: str, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response({"error": printable(text, 1000)}, status=status, headers=headers)


def describe_problems(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: "
        + ("unknown parameter" if problem["type"] == "extra_forbidden" else problem["msg"])
        .removeprefix("Value error, ")
        .replace("String should have", "it may have")
        for problem in error.errors()
    )


async def add_safe_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
