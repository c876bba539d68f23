"""Problems that ask for the best string of bits."""

from qbench.optimisation.instance import CostInstance
from qbench.optimisation.task import CostTask

__all__ = ["CostInstance", "CostTask"]
