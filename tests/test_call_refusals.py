"""The signatures that we say cannot be marshaled are those at which a real runtime throws."""

from itertools import product

import pytest

from layoutcalc.interop.call_view import CallView
from layoutcalc.model.marshal_kinds import UNMANAGED_TYPES
from layoutcalc.model.platforms import Platform, host_target
from layoutcalc.workflows.session import Session
from tests.support import on_linux_x64

TYPES = """int bool char string StringBuilder decimal DateTime Guid object Plain Converted Auto Laid Free Callback Flag
SafeFileHandle SafeHandle SafeHandleMinusOneIsInvalid Critical HandleRef Box<int> Box<bool> int? Wide Int128 Vector4
(int,int) Span<int> Func<int> IFace RuntimeTypeHandle int* TimeSpan int[] bool[] char[] string[] StringBuilder[] Plain[]
Converted[] Laid[] Callback[] int[][] int[,] SafeFileHandle[] HandleRef[] object[] Box<int>[] Box<bool>[] decimal[]
int*[] void*[] Plain*[] int**[] DateTime[] Flag[]"""
"""An array of `Auto` is left out: .NET 10 lets it through, but no header can describe it."""
ATTRIBUTED = "int bool string StringBuilder Guid decimal Plain Laid Callback Flag SafeFileHandle byte[] byte*"
ARRAYS = "int[] bool[] char[] string[] Plain[]"
ONLY_FOR_FIELDS_OR_COM = {"ByValTStr", "ByValArray", "CustomMarshaler", "AsAny", "SafeArray", "Interface", "VBByRefStr"}
ONLY_FOR_FIELDS_OR_COM |= {"IInspectable", "HString"}
KINDS = [each for each in UNMANAGED_TYPES.values() if each not in ONLY_FOR_FIELDS_OR_COM]
PROGRAM = """
using System; using System.Numerics; using System.Reflection; using System.Runtime.InteropServices; using System.Text;
using Microsoft.Win32.SafeHandles;
%s
struct Plain { int a; } struct Converted { bool a; } struct Box<T> { T a; } struct Wide { Box<Int128> a; }
[StructLayout(LayoutKind.Auto)] struct Auto { int a; } [StructLayout(LayoutKind.Sequential)] class Laid { int a; }
class Free { } delegate void Callback(); enum Flag { } interface IFace { }
class Critical() : CriticalHandle(0) { public override bool IsInvalid => true; protected override bool ReleaseHandle() => true; }
static unsafe class Native {
    %s
    public static void Main() {
        foreach (var each in typeof(Native).GetMethods(BindingFlags.Static | BindingFlags.NonPublic))
            try { Marshal.Prelink(each); } catch (Exception) { Console.WriteLine(each.Name); }
    }
}
"""  # noqa: E501


def signatures(is_converted):
    kinds = list(product(KINDS, ATTRIBUTED.split()))
    kinds += [(f"LPArray, ArraySubType = UnmanagedType.{it}", type) for it, type in product(KINDS, ARRAYS.split())]
    attributed = [(f"[%sMarshalAs(UnmanagedType.{kind})]", type) for kind, type in kinds]
    for attribute, type in [("", each) for each in TYPES.split()] + attributed * is_converted:
        for way in ("", "ref", "in", "out"):
            yield f"static extern void @({attribute.replace('%s', '')} {way} {type} a)"
        yield f"{attribute.replace('%s', 'return: ')} static extern {type} @()"


@on_linux_x64
@pytest.mark.parametrize("mark", ["", "[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]"])
def test_against_the_runtime(dotnet, write, mark):
    written = {f"f{number}": each for number, each in enumerate(signatures(is_converted=not mark))}
    imports = [f'[DllImport("libc", EntryPoint = "getpid")] {it.replace("@", name)};' for name, it in written.items()]
    program = write(b"", "Calls.dll").absolute()
    dotnet.compile(write(PROGRAM % (mark, "\n".join(imports)), "Calls.cs").absolute(), program, is_program=True)
    thrown = set(dotnet.run(program).stdout.split())
    session = Session.open([program])
    view = CallView(session.calculator(Platform(host_target(), dotnet.runtime)))
    functions = {each.name: view.function(each) for each in session.sources[0].imports()}
    values = {name: it.parameters[0].type if it.parameters else it.result for name, it in functions.items()}
    refused = {name for name, value in values.items() if value.failure}
    assert 0 < len(thrown) < len(written)
    assert {written[each]: each in thrown for each in thrown ^ refused} == {}
