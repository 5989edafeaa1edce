"""Finds state machines and closures by the method that they were made for."""

from collections.abc import Sequence

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.generated import closure_number, method_named_by, method_path
from layoutcalc.model.names import display_name, without_arity
from layoutcalc.model.types import TypeDef
from layoutcalc.sources.library import Library

ASYNC = "async "


def method_of(library: Library, name: str) -> str | None:
    """The dotted path of the method that a type was made for, with its class's generic arity."""
    is_closure = closure_number(name) is not None
    method = library.closure_method(name) if is_closure else method_named_by(name)
    return method and method_path(name, method)


def made_for(library: Library, pattern: str) -> list[TypeDef]:
    """`Service.Load` gives that method's state machines and closures, and `async Service.Load` the first alone."""
    wanted = f".{without_arity(display_name(pattern.removeprefix(ASYNC).strip()))}"
    names = [name for name in library.names if "<" in name or "@" in name]
    found = [name for name in names if f".{without_arity(method_of(library, name) or '')}".endswith(wanted)]
    owner, _, method = wanted[1:].rpartition(".")
    if not found and owner and library.ending_in(owner):
        # F# puts what it makes for a class's methods in the module or the file, and not in the class.
        found = [name for name in names if "@" in name and method_named_by(name) == method]
    if not pattern.startswith(ASYNC):
        return [library.definition(name) for name in found]
    # Overloads share a method's name, so each can be asked for by its own.
    found += [name for name in names if f".{without_arity(display_name(name))}".endswith(wanted)]
    return [made for made in map(library.definition, found) if is_async(made)]


def no_async_method(pattern: str, libraries: Sequence[Library]) -> InputError:
    wanted = pattern.removeprefix(ASYNC).strip()
    machines = ((each, name) for each in libraries for name in each.names if "<" in name or "@" in name)
    methods = [method_of(each, name) or "" for each, name in machines if is_async(each.definition(name))]
    if any(made_for(each, pattern) for each in libraries):
        return InputError.of(f"`{wanted}` is generic, and nothing here closes it", "`alloc` can take its arguments")
    endings = (".".join(without_arity(each).split(".")[-wanted.count(".") - 1 :]) for each in methods)
    otherwise = "write it as `async Type.Method`" if methods else "only a built assembly has state machines"
    return InputError.of(f"no async method matches `{wanted}`", did_you_mean(wanted, endings, otherwise))


def is_async(made: TypeDef) -> bool:
    """Whether the type is the state machine of a C# async method or an F# task."""
    return ("<" in made.name or "@" in made.name) and any(
        field.name in ("<>t__builder", "ResumptionPoint") for field in made.fields
    )
