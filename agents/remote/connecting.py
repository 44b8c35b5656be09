"""Opening a connection to a match server."""

import ssl
from ipaddress import ip_address
from urllib.parse import urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus, WebSocketException

from tokenbrawl.sim.errors import InputError

UNENCRYPTED = "This connection is not encrypted, so anyone on the way can read a token."
FAILURES = (OSError, WebSocketException, EOFError)
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}


def is_loopback(host: str | None) -> bool:
    """Return whether a host name or address refers to this machine."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def address(url: str) -> str:
    """Return a server's WebSocket URL, given either that or the HTTP URL of its standings page."""
    try:
        parts = urlsplit(url.strip())
        usable = (
            parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and parts.hostname.encode("idna")
        )
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("Write the server's address like ws://HOST:8765, with no token in it.")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{parts.path}"


class _NoRedirects(connect):
    """A WebSocket connection that does not follow redirects."""

    def process_redirect(self, exc: Exception) -> Exception | str:
        """Refuse the redirect, so that the entrant's secret token goes only to the address they gave."""
        return exc


def dial(url: str) -> connect:
    """Return a connection to open with `async with`. It uses the system's proxy unless the host is local."""
    is_remote = not is_loopback(urlsplit(url).hostname)
    return _NoRedirects(
        url, compression=None, max_size=64 << 20, close_timeout=2, proxy=True if is_remote else None
    )


def why_not(url: str, error: BaseException) -> str:
    """Return a message that tells the user why connecting to `url` failed, and what to check."""
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "If it is the organiser's own, name its file in SSL_CERT_FILE."
        return f"The certificate of {url} is not trusted: {error.verify_message}. {advice}"
    if isinstance(error, InvalidStatus):
        return f"{url} refused the connection with HTTP {error.response.status_code}."
    cause = str(error) or "no answer"
    return f"Cannot reach a match server at {url}: {cause}. Check the address, and ws or wss."
