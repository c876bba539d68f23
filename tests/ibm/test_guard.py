"""The guard itself. Nothing here aims at another machine."""

import socket

import pytest
from ibm.guard import GUARD, HOST, Guard


@pytest.mark.parametrize(
    ("event", "arguments"),
    [
        ("socket.connect", (None, ("elsewhere", 1234))),
        ("socket.connect", (None, (HOST, 1235))),
        ("socket.connect", (None, "a path")),
        ("socket.sendto", (None, ("elsewhere", 1234))),
        ("socket.sendmsg", (None, ("elsewhere", 1234))),
        ("socket.getaddrinfo", ("elsewhere", 1234, 0, 0, 0)),
        ("socket.gethostbyname", ("elsewhere",)),
        ("socket.gethostbyaddr", (HOST,)),
        ("socket.getnameinfo", ((HOST, 1234),)),
    ],
)
def test_the_hook_refuses_all_but_one_address(event, arguments):
    guard = Guard()
    guard.live, guard.port = True, 1234
    guard("socket.connect", (None, (HOST, 1234)))
    with pytest.raises(PermissionError):
        guard(event, arguments)


def test_it_is_installed_and_refuses_a_second_port_of_ours(service):
    socket.create_connection((HOST, service.port)).close()
    with socket.create_server((HOST, 0)) as other, socket.socket() as caller:
        with pytest.raises(PermissionError):
            caller.connect(other.getsockname())
        assert GUARD.refused == [other.getsockname()]
    GUARD.refused.clear()
