"""Keeping redirects away from addresses that are not public."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..core.call import Exchange
from ..core.steps import Flow
from ..core.urls import is_loopback, parse_address

_NOT_PUBLIC = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 "
    "192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3"
)


def public_addresses(x: Exchange, host: str) -> Flow[list[str]]:
    """Return a host's addresses if all are public, and otherwise none."""
    try:
        is_literal = is_loopback(host) or parse_address(host)
        addresses: list[str] = [host] if is_literal else (yield partial(x.config.driver.resolve, host))
    except (OSError, UnicodeError):
        return []
    return addresses if all(_is_public(parse_address(address)) for address in addresses) else []


def _is_public(address: Any) -> bool:
    from ipaddress import IPv4Address, ip_network

    if address is None:
        return False
    if address.version == 4:
        return not any(address in ip_network(network) for network in _NOT_PUBLIC.split())
    if address in ip_network("64:ff9b::/96"):  # NAT64 and 6to4 lead to the IPv4 address in them
        return _is_public(IPv4Address(address.packed[12:]))
    if address.sixtofour:
        return _is_public(address.sixtofour)
    return address in ip_network("2000::/3") and address not in ip_network("2001::/32")
