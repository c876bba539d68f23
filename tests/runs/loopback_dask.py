"""Starts a Dask scheduler, a worker or `qbench`, such that no socket can leave 127.0.0.1.

Dask finds its own address by pointing a socket at a public one. Here that look-up is replaced before anything starts.
"""

import asyncio
import sys

LOOPBACK = "127.0.0.1"


def refuse_other_addresses(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host != LOOPBACK:
        raise RuntimeError(f"refused {event} for {host!r}")


def own_address(host, port, family):
    if host != LOOPBACK:
        print(f"address look-up towards {host}", file=sys.stderr)
    return LOOPBACK


# At the top level, because a nanny's worker imports this file again.
sys.addaudithook(refuse_other_addresses)
import distributed.utils  # noqa: E402

distributed.utils._get_ip = own_address
PLACE = {"host": LOOPBACK, "port": 0, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}


async def serve(role, scheduler=None):
    if role == "scheduler":
        server = distributed.Scheduler(**PLACE)
    else:
        server = {"worker": distributed.Worker, "nanny": distributed.Nanny}[role](scheduler, nthreads=1, **PLACE)
    async with server:
        print(server.address, flush=True)
        await server.finished()


if __name__ == "__main__":
    if sys.argv[1] == "qbench":
        from qbench.cli.main import main

        del sys.argv[1]
        main()
    else:
        asyncio.run(serve(*sys.argv[1:]))
