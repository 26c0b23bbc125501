"""Estimates the time of what is left, from the beginnings of a few cells."""

import time

import numpy as np

from sso.study.sweep.calls import check_call
from sso.study.sweep.journal import head_of
from sso.study.sweep.local import run_here
from sso.study.sweep.orders import Order
from sso.study.sweep.plan import Plan

_MOST_SAMPLES = 16
_SECONDS_FOR_A_SAMPLE = 0.1
_SECONDS_FOR_ALL = 20
_SECONDS_OF_BOOKKEEPING = 1e-3


def estimate_seconds(plan: Plan, count: int) -> float | None:
    """For one device, without compiles. None if no cell of the sample would run."""
    if count == 0:
        return 0.0
    # One from each of as many stretches, since neighbours are alike.
    edges = np.linspace(0, count, min(count, _MOST_SAMPLES) + 1).astype(int)
    generator = np.random.default_rng(0)
    chosen = set(generator.integers(edges[:-1], edges[1:]).tolist())
    orders = [plan.order_for(*each) for k, each in enumerate(plan.pending()) if k in chosen]
    orders = [orders[k] for k in generator.permutation(len(orders))]

    # Each runs twice, since a first call also loads and plans.
    trials = run_here(_shortened(order) for order in orders for _ in range(2))
    times, deadline = [], None
    for order, _, (_, line) in zip(orders, trials, trials, strict=False):
        if "error" not in (found := head_of(line)):
            times.append(
                _whole_seconds(
                    order, found["seconds"], found["nit"], found["nfev"], found["stopped_by"]
                )
            )
        deadline = deadline or time.monotonic() + _SECONDS_FOR_ALL
        if time.monotonic() > deadline:
            break
    trials.close()
    return count * (float(np.mean(times)) + _SECONDS_OF_BOOKKEEPING) if times else None


def _shortened(order: Order) -> Order:
    keywords = order.call.keywords | {"checkpoint": None, "callback": None}
    stopping = check_call(order.call._replace(keywords=keywords), None)
    keywords |= {"generations": stopping.generations, "max_evals": stopping.max_evals}
    keywords["max_time"] = min(stopping.max_time or np.inf, _SECONDS_FOR_A_SAMPLE)
    return order._replace(call=order.call._replace(keywords=keywords))


def _whole_seconds(
    order: Order, seconds: float, nit: list[int], nfev: list[int], stopped_by: list[str]
) -> float:
    if "max_time" not in stopped_by:
        return seconds
    keywords = order.call.keywords | {"checkpoint": None}
    stopping = check_call(order.call._replace(keywords=keywords), None)
    share = max(
        (max(nit) + 1) / (stopping.generations + 1), max(nfev) / (stopping.max_evals or np.inf)
    )
    return float(min(seconds / share, stopping.max_time or np.inf))
