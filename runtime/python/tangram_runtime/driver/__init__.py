"""Drivers do the network's I/O for the core."""
