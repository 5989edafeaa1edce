"""Draws docs/show.svg from what `show` prints on a terminal.

python -m tests.tools.draw_picture
"""

import io
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import SVG_EXPORT_THEME
from rich.text import Text

import layoutcalc
from layoutcalc.render.detail import Details
from layoutcalc.render.layouts import LayoutText
from layoutcalc.render.terminal import Screen

PICTURE = Path("docs/show.svg")
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def printed():
    result = layoutcalc.load("specs/Particle.cs").layout("Particle", target="linux-x64")
    block = LayoutText(Screen(80, True, True, True), Details()).of([result])
    return Text.from_ansi(block)


if __name__ == "__main__":
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(printed())
    title = "layoutcalc show specs/Particle.cs --type Particle"
    PICTURE.write_text(
        console.export_svg(title=title, theme=SVG_EXPORT_THEME, code_format=SVG, unique_id="show"), "utf-8"
    )
