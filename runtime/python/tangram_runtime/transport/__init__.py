"""Transports carry a permitted call in place of HTTP, which is in the core."""
