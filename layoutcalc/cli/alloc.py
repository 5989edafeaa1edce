"""`layoutcalc alloc`."""

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request, Strings
from layoutcalc.cli.output import emit, finish, print_lines, screen
from layoutcalc.heap.allocations import Allocation
from layoutcalc.model.errors import InputError, Problem
from layoutcalc.render import allocations as render
from layoutcalc.render.terminal import name_platforms
from layoutcalc.workflows.allocating import allocations

_BYTES = click.IntRange(1, 2**40)


@click.command("alloc", short_help="The bytes and heap of an allocation.")
@click.argument("expressions", nargs=-1, required=True, metavar="EXPRESSION...")
@click.option("--from", "inputs", multiple=True, type=options.PATH, metavar="INPUT", help="Where your types are.")
@click.option("--grow", is_flag=True, help="Fill a collection an item at a time, with no capacity given.")
@click.option("--count", type=click.IntRange(0), metavar="N", help="N instances as structs, as objects and boxed.")
@click.option("--loh-threshold", type=_BYTES, metavar="BYTES", help="GCLOHThreshold, in decimal. Default: 85000.")
@click.option("--stack-size", type=_BYTES, metavar="BYTES", help="For stackalloc. Default: a new thread's.")
@click.option("--processors", type=click.IntRange(1, 2**16), metavar="N", help="For ConcurrentDictionary. Default: 8.")
@options.platforms
@options.formats("text", "json")
def command(
    expressions: Strings,
    inputs: Paths,
    grow: bool,
    count: int | None,
    loh_threshold: int | None,
    stack_size: int | None,
    processors: int | None,
    request: Request,
    output_format: str,
) -> None:
    """Say what an allocation costs and which heap it goes to.

    \b
    An EXPRESSION is one of:
      Student   box(Point)   string(100)   "a literal"
      int[1000]   int[10,20]   int[10][20]   pinned byte[4096]
      stackalloc int[256]   ArrayPool<byte>(81920)   AllocHGlobal(100)
      Dictionary<int, long>(3000), and likewise List, HashSet, Queue, Stack,
      PriorityQueue, SortedList, SortedSet, SortedDictionary, LinkedList,
      ConcurrentDictionary, ArrayList, Hashtable, MemoryStream, StringBuilder
      async Service.Load   (one call that has to wait)
    `max` as a length finds the most that stays off the large object heap.

    \b
    Examples:
      layoutcalc alloc 'byte[max]' 'string(max)' --target win-x64,win-x86
      layoutcalc alloc 'Dictionary<int, int>(5000)' --grow
      layoutcalc alloc Student --from specs/textbook.toml --count 1000
      layoutcalc alloc 'async Service.Load' --from Service.dll
    """
    session = request.open_all(inputs)
    results: list[Allocation] = []
    for expression in expressions:
        try:
            results += allocations(
                session,
                expression,
                request.choice,
                grow=grow,
                count=count,
                loh_threshold=loh_threshold,
                stack_size=stack_size,
                processors=processors,
            )
        except InputError as error:
            session.problems += error.problems
    if output_format == "json" and results:
        emit(render.as_json(results))
    else:
        print_lines(render.as_text([each for each in results if not each.error], screen()))
    for expression, error_text in {(each.expression, each.error): None for each in results if each.error}:
        platforms = [each.platform for each in results if (each.expression, each.error) == (expression, error_text)]
        session.problems.append(Problem(f"{expression} on {name_platforms(platforms)}: {error_text}"))
    finish(session)
