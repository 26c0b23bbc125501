"""A result in a notebook: progress, a brief print, a plot and a DataFrame."""

import sys

import numpy as np
import pytest

import sso
from tests.support.common import python_environment

pytestmark = pytest.mark.lightly_optimised

CELL = """
%matplotlib inline
import time, sso
result = sso.minimize(lambda x: time.sleep(0.01) or x[:, 0], [(0, 1)], vectorized=True,
                      generations=150, runs=2)
result.plot()
result
"""


@pytest.mark.long
def test_in_a_real_kernel(tmp_path):
    manager = pytest.importorskip("jupyter_client.manager")
    pytest.importorskip("ipykernel")
    environment = python_environment(IPYTHONDIR=tmp_path)
    kernels = manager.KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    kernels.kernel_spec.argv[0] = sys.executable
    kernels.start_kernel(env=environment)
    client, shown = kernels.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(120)
        reply = client.execute_interactive(CELL, timeout=200, output_hook=shown.append)
    finally:
        client.stop_channels()
        kernels.shutdown_kernel(now=True)

    def contents(kind):
        return [message["content"] for message in shown if message["msg_type"] == kind]

    assert reply["content"]["status"] == "ok"
    printed = "".join(each["text"] for each in contents("stream") if each["name"] == "stdout")
    assert "generations/s, best" in printed
    (result,) = contents("execute_result")
    assert 5 < len(result["data"]["text/plain"].splitlines()) < 15
    assert ["image/png" in each["data"] for each in contents("display_data")] == [True]


def test_a_frame_has_a_row_for_each_run():
    pytest.importorskip("pandas")
    result = sso.minimize("rrap-series", runs=5, first_run=3, target=0.92, generations=40, seed=1)
    frame = result.to_frame()
    assert frame.index.tolist() == [3, 4, 5, 6, 7]
    assert {"fun", "violation", "feasible", "nfev", "evals_to_target", "stopped_by"} < set(frame)
    np.testing.assert_array_equal(frame[[f"x{k}" for k in range(10)]], result.run_x)
    assert frame["fun"].max() == result.fun


def test_a_plot_leaves_out_what_is_infeasible():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    result = sso.minimize("rrap-series", runs=5, generations=20, seed=1)
    median = result.plot(figure.add_subplot()).lines[0].get_ydata()
    assert median.mask[0]
    assert median[-1] == np.median(result.run_fun)
