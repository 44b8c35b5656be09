"""The remote entrants' tokens."""

import hmac
import json
import os
import secrets
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.files import read_text

TOKENS_FILE = "tokens.json"
SHORTEST = 16


def digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def issue(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """Each name's token, as a digest. A token that was issued before is kept."""
    path, old = folder / TOKENS_FILE, {}
    if path.exists():
        try:
            old = json.loads(read_text(path, "tokens file"))
            sound = all(len(token) >= SHORTEST and token.isascii() for token in old.values())
        except (ValueError, TypeError, AttributeError):
            sound = False
        if not sound or len(set(old.values())) < len(old):
            raise InputError(
                f"{path} must give each name its own token, of {SHORTEST} characters or more. "
                "Delete it for new ones."
            )
    tokens = {name: old.get(name) or f"tb_{secrets.token_urlsafe(24)}" for name in names}
    partial = folder / f".{TOKENS_FILE}.part"
    try:
        partial.unlink(missing_ok=True)
        with os.fdopen(
            os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8"
        ) as file:
            file.write(json.dumps(tokens, indent=1, ensure_ascii=False) + "\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return {name: digest(token) for name, token in tokens.items()}


def owner(token: str, digests: Mapping[str, str]) -> str | None:
    """Every token is compared, each in constant time."""
    offered = digest(token)
    names = [name for name, known in digests.items() if hmac.compare_digest(offered, known)]
    return names[0] if names else None
