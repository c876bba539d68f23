import numpy as np
import pytest

import qbench
from qbench.errors import InputError

NONE = [{"use": "none"}]
RING = {"use": "maxcut", "graph": "cycle", "nodes": 8}


def store(folder, **suite):
    return list(qbench.run(suite, folder, jobs=0, report=False).rows())


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    dense = {"use": "maxcut", "graph": "random", "nodes": 8, "instances": 5}
    return str(folder), store(folder, problem=[dense, RING], ansatz=[{"use": "qaoa", "depth": [1, 2]}])


def test_rescaled_angles_from_8_dense_nodes_keep_their_gain_at_100(earlier):
    folder, rows = earlier
    unscaled = np.median([r["parameters"] for r in rows if (r["problem.graph"], r["ansatz.depth"]) == ("random", 1)], 0)
    transfer = {"from": folder, "where": {"problem.graph": "random"}}
    suite = {"problem": [{"use": "maxcut", "graph": "random", "nodes": 100, "optimum": 1500}]}
    suite |= {"ansatz": [{"use": "qaoa", "initial": [transfer, unscaled.tolist()]}], "backend": [{"use": "lightcone"}]}
    moved, trained, copied, _ = store(folder + "-large", **suite, optimizer=[{"use": ["none", "l-bfgs-b"]}])
    assert moved["energy"] / trained["energy"] > 0.95
    assert copied["energy"] / trained["energy"] < 0.05


def test_where_and_the_depth_choose_the_trials(run, earlier):
    folder, rows = earlier
    transfer = {"from": folder, "where": {"problem": {"graph": "cycle"}}}
    moved = run(
        problem=[RING | {"nodes": 12}], ansatz=[{"use": "qaoa", "depth": [1, 2], "initial": transfer}], optimizer=NONE
    )
    for new, old in zip(moved, rows[-2:], strict=True):
        assert new["parameters"] == pytest.approx(old["parameters"])


def test_equivalent_copies_of_a_point_have_that_point_as_median(run, tmp_path):
    copies = [[0.7, 0.4], [-0.7, -0.4], [0.7 - 2 * np.pi, 0.4 + np.pi / 2], [-0.7, np.pi - 0.4]]
    rows = store(tmp_path, problem=[RING], ansatz=[{"use": "qaoa", "initial": copies}], optimizer=NONE)
    assert [row["energy"] for row in rows] == pytest.approx([rows[0]["energy"]] * 4)
    (row,) = run(problem=[RING], ansatz=[{"use": "qaoa", "initial": {"from": str(tmp_path)}}], optimizer=NONE)
    assert row["parameters"] == pytest.approx([0.7, 0.4])


@pytest.mark.parametrize(
    ("options", "transfer", "message"),
    [
        ({"depth": 3}, {}, "ansatz.depth = 3; they have 1, 2"),
        ({}, {"where": {"problem.node": 8}}, "problem.nodes"),
        ({}, {"where": {"problem.nodes": 9}}, "problem.nodes = 9; they have 8"),
        ({}, {"from": "nowhere"}, "nowhere"),
        ({}, {"were": {}}, "were"),
    ],
)
def test_a_transfer_that_finds_no_angles_is_refused_with_the_cause(earlier, options, transfer, message):
    with pytest.raises(InputError, match=message):
        qbench.plan(
            {"problem": [RING], "ansatz": [{"use": "qaoa", "initial": {"from": earlier[0]} | transfer} | options]}
        )
