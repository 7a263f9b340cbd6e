"""Signers add credentials to a request. Keys, bearer tokens and basic authentication are in the core."""
