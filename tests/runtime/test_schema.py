"""The schema of device state."""

import ctypes

import numpy as np
import pytest

import sso
from sso.runtime.state import DOUBLE, I64, INT, Array, Field, Schema, place, record

POINT = record("Point", Field("index", INT), Field("value", DOUBLE))
SCHEMA = Schema(
    "Example",
    [
        Array("rows", DOUBLE, (2, 3, 4), saved=True, alternating=True, row=3),
        Array("absent", INT, (5,), used=False, const=True),
        Array("points", POINT, (2,), "two of them", initial=0),
        Field("count", I64, value=9),
    ],
)


def test_the_struct_follows_from_the_members():
    members = "    double* rows;\n    const int* absent;\n    Point* points;  // two of them\n"
    assert f"struct Example {{\n{members}    long long count;\n}};" in SCHEMA.declaration
    assert SCHEMA.declaration.startswith("struct Point {\n    int index;\n    double value;\n};")
    assert ctypes.sizeof(SCHEMA.struct.ctype) == 32
    assert (SCHEMA.offsets, SCHEMA.size) == ({"rows": 0, "points": 256}, 512)


def test_reading_writing_and_saving(backend):
    with backend.active(), place(SCHEMA, backend) as state:
        arguments = state.arguments
        assert (arguments.absent, arguments.points - arguments.rows, arguments.count) == (0, 256, 9)
        assert state.read("points").tolist() == [(0, 0)] * 2
        rows = np.arange(18.0).reshape(2, 3, 3)
        state.write("rows", rows)
        np.testing.assert_array_equal(state.read("rows"), rows)

        snapshot = state.snapshot(np.array([4, 5, 6]))
        assert snapshot.keys() == {"rows"}
        np.testing.assert_array_equal(snapshot["rows"], [rows[0, 0], rows[1, 1], rows[0, 2]])
        state.restore(snapshot)
        np.testing.assert_array_equal(state.read("rows"), [snapshot["rows"]] * 2)
        with pytest.raises(sso.SettingError, match="unknown array 'absent'"):
            state.read("absent")
    with pytest.raises(sso.SettingError, match="memory is gone"):
        state.read("rows")
