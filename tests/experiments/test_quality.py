import numpy as np
import pytest

from experiments import quality


def test_means_match_the_papers_cpu_column(backend):
    rows = list(quality.compare("sso", backend))
    assert len(rows) == 7
    for row in rows:
        assert abs(row.difference) <= (0.02 if row.objective == "ackley" else 0.10), row


def test_the_published_runs_give_the_published_means():
    means = np.loadtxt(quality.TABLE_A1).mean(axis=0)
    assert means == pytest.approx(list(quality.TABLE_6.values()), abs=0.006)
