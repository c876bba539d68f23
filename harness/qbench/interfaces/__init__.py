"""What a plugin implements, and what it is handed."""

from qbench.interfaces.analyzer import Analyzer, Figure, Finding, Output, Table
from qbench.interfaces.ansatz import Ansatz, Model, Preparation, Stage
from qbench.interfaces.backend import Backend, Context, Footprint, Journal, Program, Pullback
from qbench.interfaces.baseline import Answer, Baseline
from qbench.interfaces.component import Component, InputFile, Nested
from qbench.interfaces.gate_program import GateProgram
from qbench.interfaces.objective import BudgetSpent, Objective
from qbench.interfaces.optimizer import Optimizer
from qbench.interfaces.problem import Instance, Problem, Score, Task
from qbench.interfaces.readout import Energy, Readout
from qbench.interfaces.trained import Checkpoint, Trained

__all__ = [
    "Analyzer",
    "Ansatz",
    "Answer",
    "Backend",
    "Baseline",
    "BudgetSpent",
    "Checkpoint",
    "Component",
    "Context",
    "Energy",
    "Figure",
    "Finding",
    "Footprint",
    "GateProgram",
    "InputFile",
    "Instance",
    "Journal",
    "Model",
    "Nested",
    "Objective",
    "Optimizer",
    "Output",
    "Preparation",
    "Problem",
    "Program",
    "Pullback",
    "Readout",
    "Score",
    "Stage",
    "Table",
    "Task",
    "Trained",
]
