"""What the organiser sets, and the server's limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ServerConfig:
    deadline: float = 1800
    """Seconds that an agent may be away, or leave a request unanswered."""
    show_reasoning: bool = False
    hello_within: float = 10
    pong_within: float = 20
    """Also how long a spectator may take to accept a message."""
    rate: float = 20
    burst: int = 1200
    backlog: int = 32 << 20
    unread_pongs: int = 100
    connections: int = 4096
    from_one_address: int = 64
    arena_at_once: int = 2000
    arena_from_one_address: int = 128
    arena_in_all: int = 100_000
    pulse: float = 1
    """Seconds between looks at deadlines, and between updates of the board."""
