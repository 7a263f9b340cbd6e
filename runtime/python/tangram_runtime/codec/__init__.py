"""Codecs turn a value into a body and back. JSON and text are in the core."""
