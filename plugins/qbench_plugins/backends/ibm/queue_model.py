"""How long counted jobs would take on a shared device. A fake device has no queue, so this stands in for one."""

from typing import Any

QUEUE_S = 60.0
OVERHEAD_S = 2.0


def service_seconds(
    waits: Any, jobs: Any, device_s: Any, queue_s: Any = QUEUE_S, overhead_s: float = OVERHEAD_S
) -> Any:
    return waits * queue_s + jobs * overhead_s + device_s
