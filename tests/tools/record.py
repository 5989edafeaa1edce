"""Generates random types, and records what real runtimes do with them, into tests/recordings/SET.tar.xz.

    python -m tests.tools.record SET SEED [--corners] SDK_ROOT RUNTIME=ROOT...

ROOT holds a `dotnet`, or a `dotnet.exe`, which is run under Wine; for `mono` it is ignored, and PATH is searched.
"""

import argparse
import re
import tarfile
import tempfile
from pathlib import Path

import msgspec

from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.crosscheck.live import Probe
from layoutcalc.model.runtimes import RUNTIMES
from tests.tools import generate

RECORDINGS = Path(__file__).parent.parent / "recordings"
DECLARATION = re.compile(r"^(?:\[.*\] )?public (?:\w+ )*(?:struct|class|enum) (\w+)(?![\w<])", re.MULTILINE)


def record(folder, toolchain):
    """Writes RUNTIME_TARGET.jsonl for the C# files in the folder, and returns its path."""
    runtime, lines = toolchain.runtime, []
    with tempfile.TemporaryDirectory() as scratch:
        probe = Probe(toolchain, Path(scratch))
        for source in sorted(folder.glob("*.cs")):
            if source.stem.startswith("modern") and not runtime.has_inline_arrays:
                continue
            if source.stem == "marshal_matrix" and runtime.engine == "mono":
                continue  # most of it aborts Mono
            library = Path(scratch, f"{source.stem}.dll")
            toolchain.compile(source, library)
            names = DECLARATION.findall(source.read_text())
            for name, answer in zip(names, probe.ask([(library, name) for name in names]), strict=True):
                lines.append(msgspec.json.encode({"file": source.stem, "name": name} | msgspec.to_builtins(answer)))
    path = folder / f"{runtime.name}_{probe.target}.jsonl"
    path.write_bytes(b"\n".join(lines) + b"\n")
    return path


def pack(name, files):
    def anonymous(info):
        return info.replace(mtime=0, mode=0o644, uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(RECORDINGS / f"{name}.tar.xz", "w:xz", preset=9) as archive:
        for file in sorted(files, key=lambda path: (path.suffix, path.name)):
            archive.add(file, file.name, filter=anonymous)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("seed")
    parser.add_argument("--corners", action="store_true", help="the themes that mix every attribute")
    parser.add_argument("sdk", type=Path)
    parser.add_argument("runtimes", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generate.write(options.seed, folder, generate.CORNERS if options.corners else generate.THEMES)
        for name, _, root in (each.partition("=") for each in options.runtimes):
            toolchain = find_toolchain(RUNTIMES[name], [Path(root), options.sdk])
            if Path(root, "dotnet.exe").exists():
                toolchain.launcher = ["wine", Path(root, "dotnet.exe")]
            print(record(folder, toolchain).name)
        pack(options.set, [*folder.glob("*.toml"), *folder.glob("*.jsonl")])


if __name__ == "__main__":
    main()
