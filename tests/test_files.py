"""The one decoder of users' text."""

import codecs

import pytest

from sso.files import read_text

TEXT = "Größe\N{NO-BREAK SPACE}= 1\nend\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_as_editors_save_it(tmp_path, encoding, line_end):
    path = tmp_path / "saved.txt"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert read_text(path) == TEXT


def test_a_stray_byte_spoils_nothing_else():
    assert read_text(codecs.BOM_UTF8 + b"NAME: \xe9\n") == "NAME: é\n"
    assert read_text(b"\x81 1 2").split()[1:] == ["1", "2"]
    assert read_text(b"") == ""
