"""OR-Library's files of knapsacks."""

import gzip
import re

import numpy as np
import pytest

import sso
from tests.discrete.formats.test_formats import facts, fuzzed_files_read
from tests.support.problems import PUBLIC_DATA

COUNTED = """\
2
3 2 7.5
5 2.5 4
1 2 3
4 5
6
3 9
4 1 0
9 8 7 6
1 1 2 2
3
"""
NAMED = """\
Two problems, and an example that is none:
the problem is hard
 1 2 // one constraint
 +++++++
 problem FIRST.DAT

 +++++++
 2 3
 5 2.5 4 // profits
 3 9
 1 2 3
 4 5 6

 7.5
 problem second
 +++++++
 1 4
 9 8 7 6
 3
 1 1 2 2
 17
"""
FIRST = [[5, 2.5, 4], [[1, 2, 3], [4, 5, 6]], [3, 9]]
SECOND = [[9, 8, 7, 6], [[1, 1, 2, 2]], [3]]


def test_the_layouts(file):
    problems = [sso.load(file(text), index) for text in (COUNTED, NAMED) for index in (0, 1)]
    assert [facts(each) for each in problems] == [FIRST, SECOND] * 2
    assert [each.name for each in problems] == ["given-00", "given-01", "FIRST", "second"]
    assert [each.best_known for each in problems] == [7.5, None, 7.5, 17]
    assert [type(each.cost([0] * each.n)) for each in problems] == [float, int] * 2


@pytest.mark.parametrize(
    "alone",
    [
        "3 2 0\n5 2.5 4\n1 2 3\n4 5 6\n3 9",
        "2 3\n5 2.5 4\n3 9\n1 2 3\n4 5 6\n7.5",
        COUNTED.replace("\n", " "),
    ],
)
def test_a_problem_alone_or_a_file_on_one_line(file, alone):
    assert facts(sso.load(file(alone))) == FIRST


@pytest.mark.parametrize("content", [COUNTED, NAMED], ids=["counted", "named"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n\t"),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
        lambda text: "\n" + text.upper().strip(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_as_people_save_it(file, content, saved):
    assert facts(sso.load(file(saved(content)), 1)) == SECOND


@pytest.mark.parametrize(
    ("content", "old", "new", "cause"),
    [
        (COUNTED, "2 2\n3\n", "2", ":10: problem 1, with 4 items .* after 10 of 12"),
        (COUNTED, "2\n3 2", "4\n3 2", ":11: the file ends after 2 of its 4 problems"),
        (COUNTED, "2\n3 2", "1\n3 2", ":8: there are more numbers after problem 0, the last"),
        (COUNTED, "4 1 0", "4 1.5 0", ":8: the number of constraints of problem 1 must be a whole"),
        (COUNTED, "4 1 0", "4000000000 1 0", ":8: there may be at most 40,000 items"),
        (COUNTED, "4 5\n", "4 -5\n", ":5: weights cannot be below 0, and one is -5"),
        (COUNTED, "3 9", "3 9,", ":7: '9,' is not a number"),
        (NAMED, " 4 5 6\n", " 4 5\n", ":14: problem FIRST, with 3 items .* ends after 13 of 14"),
        (NAMED, " 17\n", " 17 1\n", ":21: problem second has 13 numbers, not 12"),
        (NAMED, " 3 9", " -3 9", ":10: capacities cannot be below 0"),
        (NAMED, " 9 8", " 9 nan", ":18: 'nan' is not a number"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(file, content, old, new, cause):
    with pytest.raises(sso.SettingError, match=cause):
        sso.load(file(content.replace(old, new, 1)))


def test_a_file_that_is_cut_to_the_length_of_a_qap_is_still_refused(file):
    with pytest.raises(sso.SettingError, match=r"problem 0, with 5 items .* ends after 8 of"):
        sso.load(file("2\n5 1 0\n1 2 3 4 5\n"))


def test_a_qap_whose_first_row_wraps_after_three_numbers(file):
    assert facts(sso.load(file("2\n0 1 2\n0 0 3 4 0\n"))) == [[[0, 1], [2, 0]], [[0, 3], [4, 0]]]


def test_an_index_beyond_the_file(file):
    with pytest.raises(
        sso.SettingError, match="has 2 problems, so index must be from 0 to 1, not 2"
    ):
        sso.load(file(COUNTED), 2)


def test_what_is_written_reads_back(tmp_path):
    draw = np.random.default_rng(0)
    for problem in (
        sso.Knapsack(*FIRST, best_known=7.5),
        sso.Knapsack(draw.random(5), draw.random((2, 5)) * 1e-9, draw.random(2)),
        sso.Knapsack([2**60 + 1], [[0.5]], [2**62 + 1]),
    ):
        sso.save(problem, tmp_path / "saved.gz")
        read = sso.load(tmp_path / "saved.gz")
        assert (facts(read), read.best_known) == (facts(problem), problem.best_known)


@pytest.mark.parametrize("seed", range(2))
def test_fuzzed_files_are_read_or_refused_with_their_name(file, seed):
    assert 0 < fuzzed_files_read(file, [(COUNTED, None), (NAMED, None)] * 200, seed) < 300


@pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="OR-Library is not beside the clone")
def test_a_bound_is_chu_and_beasleys():
    problem = sso.load(PUBLIC_DATA / "mknap/mknapcb5.txt", 10)
    listed = re.findall(r"10\.250-10\s+(\S+)", (PUBLIC_DATA / "mknap/mkcbres.txt").read_text())[-1]
    assert problem.bound == pytest.approx(float(listed), rel=1e-9)
