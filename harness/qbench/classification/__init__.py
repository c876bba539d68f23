"""Problems that ask for the labels of unseen rows."""

from qbench.classification.classifier import Classifier, ClassifierModel
from qbench.classification.dataset import Dataset, Inputs, Label, category_text
from qbench.classification.instance import Fitted, LabelledInstance, Predict
from qbench.classification.prediction import Predictor
from qbench.classification.preprocessing import Preprocessing, Reduction, Scaling
from qbench.classification.readouts import ClassReadout, CrossEntropy, Softmax, SquaredError
from qbench.classification.splitting import fold_of_rows, held_out
from qbench.classification.task import LabelledTask

__all__ = [
    "ClassReadout",
    "Classifier",
    "ClassifierModel",
    "CrossEntropy",
    "Dataset",
    "Fitted",
    "Inputs",
    "Label",
    "LabelledInstance",
    "LabelledTask",
    "Predict",
    "Predictor",
    "Preprocessing",
    "Reduction",
    "Scaling",
    "Softmax",
    "SquaredError",
    "category_text",
    "fold_of_rows",
    "held_out",
]
