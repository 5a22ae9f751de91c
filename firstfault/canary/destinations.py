"""Where a webhook may be posted. A project's admin need not be the operator, so the server's own network is closed."""

import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.contrib.auth.models import User

Address = IPv4Address | IPv6Address
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Clouds serve their machines here, and `is_global` is true of them in some or all Python releases.
PLATFORM_NETWORKS = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and not any(address in net for net in PLATFORM_NETWORKS)
    if address in NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(inner)
    return address.is_global and address in GLOBAL_UNICAST


def is_allowed(address: Address, named: Collection[str]) -> bool:
    """`named` holds the operator's host names, addresses and networks."""
    for entry in named:
        with suppress(ValueError):
            if address in ip_network(entry, strict=False):
                return True
    return is_public(address)


def is_trusted(host: str) -> bool:
    """Whether the operator vouches for the host, wherever it leads: by naming it, or by being the only user."""
    return host in settings.FIRSTFAULT_WEBHOOK_HOSTS or is_single_user()


def is_single_user() -> bool:
    return not (settings.FIRSTFAULT_URL or settings.REDIS_URL or User.objects.filter(is_superuser=False).exists())


def is_plainly_closed(host: str) -> bool:
    """What can be told without a look-up, whose answer may be another by the time of a request."""
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return False
    return not (is_trusted(host) or is_allowed(address, settings.FIRSTFAULT_WEBHOOK_HOSTS))


def allowed_addresses(host: str) -> list[str]:
    """Connect to these, and not to the name, which could lead elsewhere when it is looked up again."""
    found = (ip_address(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return [str(address) for address in found if is_allowed(address, settings.FIRSTFAULT_WEBHOOK_HOSTS)]
