"""Transports for testing code that uses a client."""

from .transport.fake import Fake
from .transport.recorder import Recorder, Replay

__all__ = ["Fake", "Recorder", "Replay"]
