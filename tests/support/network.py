"""Streams on loopback."""

import socket


def free_port() -> int:
    """A UDP port that nothing listens on."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
