"""Pagers say how to ask for the next page. The walk that they share is in feature/paging.py."""
