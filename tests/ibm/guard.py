"""Confining the Runtime client to one server on this machine. Nothing here imports the client before that is done."""

import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

HOST = "127.0.0.1"
TOKEN = "s3cret-key-that-must-never-be-shown-0123456789"
INSTANCE = "crn:v1:bluemix:public:quantum-computing:us-east:a/1:loopback::"


class Guard:
    """An audit hook that lets through one port of the loopback address, and no look-up of any name."""

    def __init__(self):
        self.live, self.port, self.refused = False, None, []

    def __call__(self, event, arguments):
        if not self.live or not event.startswith("socket."):
            return
        if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
            target = arguments[1]
        elif event == "socket.getaddrinfo":
            target = arguments[:2]
        elif event in ("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"):
            target = arguments
        else:
            return
        if self.port is None or target != (HOST, self.port):
            self.refused.append(target)
            raise PermissionError(f"{event} to {target!r} is refused in tests")


GUARD = Guard()
sys.addaudithook(GUARD)  # a hook cannot be removed, so it is live only inside `confined`


@contextmanager
def confined(port, home):
    """Refuse every other address, then point each of the client's URLs at `port`. Port None refuses all."""
    GUARD.live, GUARD.port, GUARD.refused = True, port, []
    url = f"http://{HOST}:{port or 0}"
    settings = {
        "IAM_URL": url,
        "GLOBAL_SEARCH_URL": f"{url}/search",
        "GLOBAL_CATALOG_URL": f"{url}/catalog",
        "RESOURCE_CONTROLLER_URL": f"{url}/resources",
        "IBM_CREDENTIALS_FILE": os.devnull,
        "QISKIT_IBM_URL": url,
        "QISKIT_IBM_TOKEN": TOKEN,
        "QISKIT_IBM_INSTANCE": INSTANCE,
        "NO_PROXY": "*",
    }
    kept = {key: value for key, value in os.environ.items() if "PROXY" not in key.upper() and "IBM" not in key}
    try:
        with ExitStack() as stack:
            stack.enter_context(mock.patch.dict(os.environ, kept | settings, clear=True))
            resolver = "qiskit_ibm_runtime.api.client_parameters.default_runtime_url_resolver"
            stack.enter_context(mock.patch(resolver, lambda *_: f"{url}/api/v1"))
            accounts = "qiskit_ibm_runtime.accounts.management._DEFAULT_ACCOUNT_CONFIG_JSON_FILE"
            stack.enter_context(mock.patch(accounts, os.fspath(home / "accounts.json")))
            yield GUARD
    finally:
        GUARD.live = False


if __name__ == "__main__":  # guard.py PORT ARGUMENTS: the qbench command, confined until it exits
    confinement = confined(int(sys.argv.pop(1)), Path.cwd())
    confinement.__enter__()
    from qbench.cli.main import main

    main()
