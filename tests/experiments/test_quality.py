from experiments import quality


def test_means_match_the_papers_cpu_column(hard_working_backend):
    rows = list(quality.compare("sso", hard_working_backend))
    assert len(rows) == 7
    for row in rows:
        assert abs(row.difference) <= (0.02 if row.objective == "ackley" else 0.10), row
