"""PCA and t-SNE, against Garcia Sarmina, Sun and Dong (2023) and their own runs."""

import json

import numpy as np
import pytest

import qbench
from qbench.errors import InputError
from qbench.interfaces import Figure, Finding, Table
from qbench_plugins.analyzers.pca import Pca
from qbench_plugins.analyzers.tsne import Tsne

# Tables 1, 2, A1, A5 and A7; a pair is both files in one fit.
EXPLAINED = {
    ("4n_CYC",): [0.44317179, 0.29359184, 0.26323637],
    ("4n_CYC_2O_ENT",): [0.2949565, 0.22615379, 0.1985824],
    ("4n_CYC_2O", "4n_CYC_2O_ENT"): [0.22597391, 0.19226576, 0.18187536],
    ("4n_COM_ENT",): [0.57473804, 0.42450533, 0.00075663],
    ("10n_COM_3O",): [0.17181209, 0.14208608, 0.12933972],
    ("15n_CYC_3O_ENT",): [0.17716564, 0.15707367, 0.13968417],
}
# Tables 3 and A15.
DIVERGENCES = {"4n_CYC_2O": [0.55863631, 0.4951154, 0.00003326], "10n_COM_ENT": [0.13275136, 0.05032415, 0.00004749]}
RNG = np.random.default_rng(0)
CLOUD = RNG.normal(size=(24, 5)) * [5, 3, 2, 1, 1] + 10


def recorded(data, *names):
    """Minus the mean cut, then the angles."""
    files = [data / "mixer-study" / f"SHC-RR_QAOA_{name}.txt" for name in names]
    return np.array([json.loads(line) for file in files for line in file.read_text().splitlines()])


def of_kind(kind, outputs):
    return [output for output in outputs if isinstance(output, kind)]


@pytest.mark.parametrize("names", EXPLAINED)
def test_pca_gives_the_papers_tables(data, names):
    assert Pca().fit(recorded(data, *names)[:, 1:]).explained == pytest.approx(EXPLAINED[names], abs=1e-7)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_tsne_gives_the_papers_tables(data, name):
    fits = Tsne().fit(recorded(data, name)[:, 1:])
    assert [fits.fitted[p].kl for p in (3, 30, 99)] == pytest.approx(DIVERGENCES[name], abs=0.1)


@pytest.mark.parametrize("entangled", [False, True])
@pytest.mark.parametrize(("nodes", "graph", "depth"), [(4, "cycle", 1), (10, "complete", 3), (15, "cycle", 2)])
def test_our_circuit_gives_the_recorded_cuts(data, nodes, graph, depth, entangled):
    runs = recorded(data, f"{nodes}n_{graph[:3].upper()}" + f"_{depth}O" * (depth > 1) + "_ENT" * entangled)[:30]
    problem = {"use": "maxcut", "graph": graph, "nodes": nodes}
    ansatz = {"use": "rxry-qaoa", "depth": depth, "entangled": entangled}
    sampled = qbench.objective(problem, ansatz, {"use": "statevector", "shots": 1024})
    noise = np.std([sampled.batch(runs[:, 1:]) for _ in range(20)], axis=0, ddof=1)
    edges = nodes if graph == "cycle" else nodes * (nodes - 1) / 2
    excess = -runs[:, 0] - (edges / 2 - qbench.objective(problem, ansatz).batch(runs[:, 1:]))
    # Each record is the best of a thousand noisy values, so it lies up to about four deviations high.
    assert np.abs(excess).max() < 5 * noise.max()


@pytest.mark.parametrize(("standardise", "moments"), [(False, np.cov), (True, np.corrcoef)])
def test_shares_are_eigenvalues(standardise, moments):
    values = np.linalg.eigvalsh(moments(CLOUD.T))[::-1]
    assert Pca(standardise=standardise).fit(CLOUD.tolist()).explained == pytest.approx(values[:3] / values.sum())


def test_tsne_skips_what_the_sample_cannot_support_and_keeps_clusters_apart():
    fits = Tsne(perplexities=[5, 24]).fit(CLOUD + np.repeat([0, 100], 12)[:, None])
    assert fits.skipped == {24: "perplexity 24 needs more than 24 runs"}
    points = fits.fitted[5].points
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert ((np.argsort(distances, axis=1)[:, 1] < 12) == (np.arange(24) < 12)).all()


def test_a_plain_array_gets_noise_beside_it():
    outputs = Tsne(perplexities=[23, 30]).analyze_arrays(CLOUD)
    (table,), findings = of_kind(Table, outputs), " ".join(finding.text for finding in of_kind(Finding, outputs))
    assert table.frame["model"].tolist() == ["parameters", "uniform noise, 24 x 5"]
    assert table.frame.columns.tolist() == ["model", "KL 23"]
    assert "uniform noise also reaches" in findings
    assert "perplexity 30 needs more than 30 runs" in findings
    assert len(of_kind(Figure, outputs)[0].figure.axes) == 2


@pytest.mark.parametrize("analyzer", [Pca(), Tsne(perplexities=[3])], ids=["pca", "tsne"])
def test_one_parameter_is_enough(analyzer):
    assert len(of_kind(Figure, analyzer.analyze_arrays(CLOUD[:, :1]))) == 1


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([1, 2, 3, 4], "shape"),
        ([[1, 2], [3]], "equally many"),
        (np.where(CLOUD[7, 1] == CLOUD, np.nan, CLOUD), "row 7"),
        (CLOUD[:3], "fewer than 4"),
        (np.ones((9, 3)), "same parameters"),
    ],
)
def test_a_bad_array_is_named(array, message):
    with pytest.raises(InputError, match=message):
        Pca().fit(array)


def test_a_run_is_analysed_by_model_and_by_pair(tmp_path):
    suite = {
        "seeds": 30,
        "problem": [{"use": "maxcut", "graph": "complete", "nodes": 4}],
        "ansatz": [{"use": "rxry-qaoa", "depth": [1, 2], "entangled": [False, True]}],
        "optimizer": [{"use": "shc-rr"}],
        "backend": [{"use": "statevector", "shots": 1024}],
    }
    results = qbench.run(suite, tmp_path / "run", jobs=0, report=False)
    outputs = list(Pca().analyze(results))
    models, pairs = (table.frame.set_index("model") for table in of_kind(Table, outputs))
    assert models.loc["rxry-qaoa depth=1 entangled=true", "PC3"] < 0.005
    assert models.loc[["rxry-qaoa depth=1 entangled=false", "uniform noise, 30 x 3"], "PC3"].min() > 0.1
    both = [row["parameters"] for row in results.rows() if row["ansatz.depth"] == 2]
    assert pairs.loc["rxry-qaoa depth=2 entangled=false|true"].tolist() == pytest.approx(Pca().fit(both).explained)
    assert len(of_kind(Figure, outputs)) == 2


def test_seeds_without_randomness_are_not_a_sample(tmp_path):
    suite = {"seeds": 5, "problem": [{"use": "maxcut", "graph": "cycle", "nodes": 4}], "ansatz": [{"use": "qaoa"}]}
    (finding,) = Pca().analyze(qbench.run(suite, tmp_path / "run", jobs=0, report=False))
    assert "fewer than 4 independent runs" in finding.text


def test_the_suite_is_the_whole_study():
    trials = qbench.plan("mixers").trials
    assert len(trials) == 3200
    assert sum(trial.optimizer.component.evaluation_bound(3) for trial in trials) == 3_200_000
