"""Problems that ask for the best string of bits."""

from qbench.optimisation.constraints import LinearConstraints
from qbench.optimisation.instance import CostInstance
from qbench.optimisation.outcomes import Outcomes
from qbench.optimisation.problem import CostProblem
from qbench.optimisation.task import CostTask

__all__ = ["CostInstance", "CostProblem", "CostTask", "LinearConstraints", "Outcomes"]
