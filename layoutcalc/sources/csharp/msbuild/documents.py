"""Reads the XML of projects and solutions."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from layoutcalc.model import files, limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.msbuild import paths


def shown(path: str) -> str:
    """From the working directory if it lies below it, which is how annotations must name a file."""
    return os.path.normpath(path.removeprefix(f"{Path.cwd().as_posix().rstrip('/')}/"))


def read_bytes(path: str) -> bytes:
    return files.read_bytes(shown(path), limits.SOURCE_BYTES)


def switches_in(response_file: Path) -> str:
    """Without comments or quotes. Raises InputError."""
    return re.sub(r'(?m)(?<!\S)#.*|"', "", read_source(str(response_file)).decode(errors="replace"))


class Disk:
    """What one run has read and listed. Each target framework of a project asks for the same."""

    def __init__(self, has_read: Callable[[Iterable[Path]], None]) -> None:
        self._has_read = has_read
        self.project = cache(self._project)
        self.expand = cache(paths.expand)

    def _project(self, path: str) -> Element:
        self._has_read([Path(path)])
        return read_xml(path, "Project")


def read_xml(path: str, root: str) -> Element:
    """With lower-case tags and no namespace, as MSBuild cares for neither."""
    try:
        document = fromstring(read_bytes(path).lstrip())
    except (ParseError, ValueError, LookupError) as error:
        line = error.position[0] if isinstance(error, ParseError) else None
        cause = str(error).partition(": line")[0]
        raise InputError.of(f"is not well-formed XML: {cause}", "", Location(shown(path), line)) from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if document.tag != root.lower():
        raise InputError.of(f"has no <{root}> at its top", "", Location(shown(path)))
    return document
