"""The path of a call: validate, decide, render, send, decode, audit. Start reading at client.py.

The core needs only the standard library, does no I/O and imports no part. Its imports point one way.
"""
