"""Objectives in stages, and ways to run them in a chosen layout."""

from pathlib import Path

import numpy as np

import sso
from sso.continuous import job
from sso.continuous.engines.choose import candidate_plans
from sso.continuous.request import make_request
from tests.support.backends import skip_without_clusters

EVERY_STAGE, CONSTRAINED = (
    Path(__file__).with_name(n) for n in ("every_stage.cu", "constrained.cu")
)


def every_stage(terms, which=-1):
    data = np.random.default_rng(terms).uniform(-1, 1, terms + 1)
    return {"objective": EVERY_STAGE, "args": (which, data)}


def constrained(dim):
    matrix = np.random.default_rng(dim).normal(size=(dim, dim))
    return {"objective": CONSTRAINED, "args": (matrix,), "dim": dim, "equality_tol": 0.5}


def plan_with(settings, hardware, form, width, points, cluster=None, **layout):
    """The best plan with these teams. A cluster of 0 has rows in global memory, in several blocks.

    `layout` then replaces parts of its Batching.
    """
    skip_without_clusters(cluster or 1, hardware)
    request = make_request(**settings)
    options = request.options._replace(form=form, lanes=width, points=points)
    for plan in candidate_plans(request.signature, hardware, options):
        spread = form == "batched" and plan.values["blocks_per_run"] > 1
        if cluster in (None, plan.cluster if plan.in_shared_memory else 0 if spread else None):
            plan.batching = plan.batching._replace(**layout)
            return plan
    raise AssertionError("no such plan")


def minimize_with(plan, backend, **settings):
    usual, job.choose_plan = job.choose_plan, lambda *_: plan
    try:
        backend.jobs.clear()
        return sso.minimize(**settings, form=plan.form, backend=backend)
    finally:
        job.choose_plan = usual
        backend.jobs.clear()
