"""Joins kernel files through a Jinja2 template into one self-contained source."""

import os
import re
from typing import NamedTuple

import jinja2

from sso.errors import CompileError
from sso.runtime.sources import KERNELS, TEMPLATES, FileSet, SourceFile, read_source

_LOCAL_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
_PRAGMA_ONCE = re.compile(r"\s*#\s*pragma\s+once\b")
_BRANCH_END = re.compile(r"\s*#\s*(else|elif|endif)\b")
_KERNEL_NAME = re.compile(r"^KERNEL\(\w+\)\s+(?:\w+\s+)?void\s+(\w+)", re.MULTILINE)


class Recipe(NamedTuple):
    """A template and its values. It is hashable, so a back end can keep what it built from it."""

    template: str
    values: tuple[tuple[str, object], ...]

    @classmethod
    def of(cls, template: str, **values: object) -> "Recipe":
        return cls(template, tuple(values.items()))


class Rendered(NamedTuple):
    text: str
    files: FileSet


def render(recipe: Recipe) -> Rendered:
    paster = _Paster()
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: paster.read(str(TEMPLATES / name)).text),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["c"] = _c_literal
    environment.globals.update(include=paster.include, kernels=paster.kernels)
    try:
        text = environment.get_template(recipe.template).render(dict(recipe.values))
    except jinja2.TemplateError as error:
        line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        name = getattr(error, "name", None) or recipe.template
        raise CompileError(f"{TEMPLATES / name}{line}: {error}") from None
    return Rendered(text, FileSet(paster.files.values()))


def bare_code(source: str | SourceFile) -> str:
    """A source and what it includes, without comments, layout or the names of files."""
    code = SourceFile("", _Paster().include(source)).code
    return re.sub(r"(?m)^#line .*|\s", "", code)


def files_of(source: str | SourceFile) -> list[SourceFile]:
    """The file that a source is, and those that it includes."""
    paster = _Paster()
    paster.include(source)
    return list(paster.files.values())


def _c_literal(value: bool | int | float) -> str:
    return str(value).lower()


class _Paster:
    """Pastes files in, each once. `#line` marks make a compiler name the file and line at fault."""

    def __init__(self) -> None:
        self.files: dict[str, SourceFile] = {}

    def read(self, path: str) -> SourceFile:
        return self.files.setdefault(path, read_source(path))

    def kernels(self) -> list[str]:
        return [name for file in self.files.values() for name in _KERNEL_NAME.findall(file.code)]

    def include(self, source: str | SourceFile) -> str:
        """A path is absolute, or relative to kernels/."""
        if isinstance(source, SourceFile):
            return self._paste(source)
        path = os.path.normpath(KERNELS / source)
        return "" if path in self.files else self._paste(self.read(path))

    def _paste(self, file: SourceFile) -> str:
        path = file.path
        lines = [_line_mark(1, path)]
        pasted_any = False
        pairs = zip(file.text.split("\n"), file.code.split("\n"), strict=True)
        for next_number, (line, code) in enumerate(pairs, start=2):
            found = _LOCAL_INCLUDE.match(code)
            header = os.path.join(os.path.dirname(path), found[1]) if found else None
            if header and os.path.isfile(header):
                lines += [self.include(os.path.abspath(header)), _line_mark(next_number, path)]
                pasted_any = True
                continue
            lines.append("" if _PRAGMA_ONCE.match(code) else line)
            # A mark in a branch that the compiler skips has no effect.
            if pasted_any and _BRANCH_END.match(code):
                lines.append(_line_mark(next_number, path))
        return "\n".join(lines)


def _quoted(path: str) -> str:
    """A C string in plain ASCII, whatever the path holds."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(path))


def _line_mark(number: int, path: str) -> str:
    return f'#line {number} "{_quoted(path)}"'
