import pytest
from ibm.guard import confined
from ibm.loopback import TRIANGLE, Service

import qbench


@pytest.fixture(autouse=True)
def service(tmp_path):
    """Every test here is confined to this server, and fails if it aims anywhere else."""
    server = Service()
    with confined(server.port, tmp_path) as guard:
        yield server
        server.stop()
    assert guard.refused == []


@pytest.fixture
def paid(tmp_path):
    """Run a small suite on the loopback server's device. Each call uses the same folder; return the rows."""

    def paid(backend=(), *, resume=False, rerun_paid=False, yes=True, **changes):
        suite = {
            "problem": [{"use": "maxcut", "edges": TRIANGLE}],
            "ansatz": [{"use": "qaoa", "initial": [0.5, 0.3]}],
            "optimizer": [{"use": "cobyla"}],
            "backend": [{"use": "ibm-runtime", "device": "ibm_lagos", "shots": 256, **dict(backend)}],
            "budget": {"evaluations": 3},
        }
        options = {"resume": resume, "rerun_paid": rerun_paid, "yes": yes, "jobs": 0, "report": False}
        return list(qbench.run(suite | changes, tmp_path / "run", **options).rows())

    return paid
