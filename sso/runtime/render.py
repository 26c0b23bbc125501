"""Joins kernel files through a Jinja2 template into one self-contained source."""

import hashlib
import os
import re
import traceback
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jinja2
import jinja2.ext
from jinja2.lexer import Token, TokenStream

from sso.checkpoint import short_digest
from sso.errors import CompileError
from sso.runtime.compilers import Compiler
from sso.runtime.reading.headers import Preprocessed
from sso.runtime.reading.paste import Paster, line_mark
from sso.runtime.reading.unit import unit_of
from sso.runtime.sources import KERNELS, TEMPLATES, FileSet, SourceFile, read_source

_DEFINE = re.compile(r"^\s*#\s*define\s+(\w+)", re.MULTILINE)
_JINJA_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_KERNEL_NAME = re.compile(r"^KERNEL\(\w+\)\s+(?:\w+\s+)?void\s+(\w+)", re.MULTILINE)

# Every file that this process has compiled from, so that a study can record what it depends on.
rendered_paths: set[str] = set()


class KernelSource(NamedTuple):
    """A template and its values. It is hashable, so a back end can keep what it built from it."""

    template: str
    values: tuple[tuple[str, object], ...]

    @classmethod
    def of(cls, template: str, **values: object) -> "KernelSource":
        return cls(template, tuple(values.items()))


class Rendered(NamedTuple):
    text: str
    files: FileSet
    folders: list[str]  # where to seek the headers that it does not hold; empty if it holds all

    def with_headers(self, compiler: Compiler) -> "Rendered":
        """With the files that this compiler finds, and a text that changes when they do."""
        output = compiler.preprocess(self.text)
        files = Preprocessed.of(output).with_pasted(self.files, self.folders)
        code = os.fsencode(re.sub(r"(?m)^# \d.*", "", output))
        return Rendered(f"{self.text}\n// {hashlib.sha256(code).hexdigest()}\n", files, [])


def render(source: KernelSource) -> Rendered:
    paster = Paster()

    def kernels() -> list[str]:
        """Each once, though it may be defined in two branches of an #if."""
        codes = (file.code for file in paster.files.values())
        return list(dict.fromkeys(name for code in codes for name in _KERNEL_NAME.findall(code)))

    def load(name: str) -> tuple[str, str, None]:
        file = paster.read(str(TEMPLATES / name))
        return file.text, file.path, None

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(load),
        extensions=[_LineMarks],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["c"] = _c_literal
    environment.globals.update(include=paster.include, kernels=kernels, macros_of=macros_of)
    try:
        text = environment.get_template(source.template).render(dict(source.values))
    except Exception as error:
        # Jinja gives a traceback the templates' own files and lines.
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{at.filename}:{at.lineno}" for at in frames if at.filename.endswith(".j2")]
        if not places:
            raise
        raise CompileError(f"{places[-1]}: {error}") from None
    rendered_paths.update(paster.files)
    return Rendered(paster.note() + text, paster.file_set(), paster.search_folders())


def bare_code(source: str | SourceFile, all_headers: bool = True) -> str:
    """A source and what it includes, without comments, layout or the names of files.

    Version 0.1 left out the headers that only a compiler finds, as `all_headers=False` does.
    """
    paster = Paster(as_released=True)
    codes = [SourceFile("", paster.include(source)).code]
    if all_headers and paster.folders:
        codes += [file.code for file in files_of(source) if file.path not in paster.files]
    return re.sub(r"(?m)^#line .*|\s", "", "\n".join(codes))


def files_of(source: str | SourceFile) -> FileSet:
    """The file that a source is, and those that it includes."""
    paster = Paster()
    paster.include(source)
    if not paster.folders:
        return paster.file_set()
    file = source if isinstance(source, SourceFile) else read_source(next(iter(paster.files)))
    found = unit_of(file).headers or FileSet(())
    files = paster.files | {each.path: each for each in found}
    return FileSet(files.values(), absent=found.absent, placed=True)


def macros_of(*sources: str | SourceFile) -> list[str]:
    """The macros that these sources define, themselves or in headers that are not ours."""
    files = [file for source in sources for file in files_of(source)]
    files += [source for source in sources if isinstance(source, SourceFile)]  # given as text
    ours = {str(path) for path in KERNELS.rglob("*") if path.suffix in (".cuh", ".h")}
    codes = (file.code for file in files if file.path not in ours)
    return sorted({name for code in codes for name in _DEFINE.findall(code)})


def code_digests(files: Iterable[SourceFile]) -> dict[str, str]:
    """A digest of each file's code, in which comments and layout do not count.

    A shipped file goes by its path in the repository, so that all installations agree.
    """
    digests = {}
    for file in files:
        name, code = file.path, file.code
        for folder in (KERNELS, TEMPLATES):
            if name.startswith(f"{folder}{os.sep}"):
                name = os.path.relpath(name, folder.parent)
        if name.endswith(".j2"):
            code = SourceFile(name, _JINJA_COMMENT.sub("", file.text)).code
        digests[name] = short_digest("".join(code.split()))
    return digests


class _LineMarks(jinja2.ext.Extension):
    """Gives a template's own C `#line` marks, so that a compiler names the template's line."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        at_line_start = True
        for token in stream:
            if token.type == "variable_begin":
                at_line_start = False
            elif token.type == "data":
                cut = 0 if at_line_start else token.value.find("\n") + 1
                head, rest = token.value[:cut], token.value[cut:]
                if (at_line_start or head) and rest.strip():
                    mark = line_mark(token.lineno + bool(head), stream.filename or "")
                    token = token._replace(value=f"{head}{mark}\n{rest}")
                at_line_start = token.value.endswith("\n")
            yield token


def _c_literal(value: bool | int | float) -> str:
    return str(value).lower()
