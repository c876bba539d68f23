"""The five cars of Beaulieu and Pham (2021).

The figures are from Motor Trend's 1974 road tests, as tabulated by Henderson and Velleman (1981) in R's `mtcars`.
"""

from qbench_plugins.problems._tables import DataTable

CARS_TARGET = "type"
CARS = DataTable(
    "cars",
    {
        "name": ["Honda Civic", "Toyota Corolla", "Camaro Z28", "Pontiac Firebird", "Maserati Bora"],
        "mpg": ["30.4", "33.9", "13.3", "19.2", "15"],
        "hp": ["52", "65", "245", "175", "335"],
        CARS_TARGET: ["economy", "economy", "sport", "sport", "sport"],
    },
    range(1, 6),
)
