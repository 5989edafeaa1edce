"""Lists the properties that the .NET SDK sets and layoutcalc does not work out, so that none is taken for empty.

python -m tests.tools.record_sdk_properties
"""

import json
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path
from xml.etree import ElementTree

from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.sources.csharp.msbuild.evaluation import SDK_PROPERTIES

PROJECT = '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{}<TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>'  # noqa: E501


def main():
    root = next(each for each in dotnet_roots() if any(each.glob("sdk/10.*")))
    own = " ".join(
        each.read_text() for each in SDK_PROPERTIES.parent.iterdir() if each.suffix[1:] in ("props", "targets")
    )
    with tempfile.TemporaryDirectory() as folder:

        def msbuild(body, option):
            Path(folder, "A.csproj").write_text(PROJECT.format(body))
            command = [root / "dotnet", "msbuild", "-nologo", "-nr:false", option]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout

        groups = ElementTree.fromstring(msbuild("", "-pp").strip()).iterfind(".//{*}PropertyGroup/*")
        names = sorted({each.tag.rpartition("}")[2] for each in groups} - set(re.findall(r"\w+", own)))
        names = [name for name in names if name.isalnum()]
        copies = "".join(f"<At{name}>$({name})</At{name}>" for name in names)
        asked = ",".join([*names, *(f"At{name}" for name in names)])
        values = json.loads(msbuild(copies, f"-getProperty:{asked}"))["Properties"]
    folders = [name for name in names if values[name].startswith(str(root))]
    before = [name for name in names if values[f"At{name}"] and name not in folders]
    after = [name for name in names if values[name] and name not in (*folders, *before)]
    lists = {"paths_in_the_sdk": folders, "before_the_project": before, "after_the_project": after}
    text = "".join(f'{key} = """\n{textwrap.fill(" ".join(each), 120)}\n"""\n' for key, each in lists.items())
    SDK_PROPERTIES.write_text(f"# Written by tests/tools/record_sdk_properties.py.\n{text}")


if __name__ == "__main__":
    main()
