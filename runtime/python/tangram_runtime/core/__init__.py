"""The path of a call: validate, decide, render, send, decode, audit. Start reading at client.py.

The core needs only the standard library, does no I/O and imports no part. It holds what a call to
any API runs with no option set. What only an option or some tables need is a feature or a part.
"""
