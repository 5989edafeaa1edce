using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Traps;

interface IHas<T> { T Item { get; } }

partial class Members : IHas<int>, IHas<string?>, IHas<(int, nint)>, IHas<Slot?[]>
{
    public float Clamped { get; set => field = MathF.Max(0, value); }
    public string Lazy => field ??= "";
    public int Computed => this.@field;
    public partial int Score { get; set; }
    public event Action? Died, Born;
    public event Action Spawned { add { } remove { } }
    int IHas<int>.Item { get; }
    string? IHas<string?>.Item { get; }
    (int, nint) IHas<(int, nint)>.Item { get; }
    Slot?[] IHas<Slot?[]>.Item { get; } = [];
    Func<int, int> first = x => x, second = x => { return x; };
    int @field, \u0061ccent, größe;
    bool Is(object o) => o is string and && and.Length > 0;
    [GeneratedRegex("a+")] private static partial Regex Pattern();
    public partial int Score { get => field; set => field = value; }
}

record Circle(int Id, long Area, double Radius) : Shape(Id) { public byte Layer { get; init; } }
readonly record struct Cell(byte Kind, [field: MarshalAs(UnmanagedType.U1)] bool Set, long Key) { public long Key { get; } = Key; }

class Spawner(int seed, long unused, byte rate, short shadowed, double named, char finalized, Slot Slot) : Entity<int>
{
    readonly long start = unused;
    public int Next() => seed;
    public Func<int> Later => () => (rate) - 1;
    public int Other(short shadowed) => shadowed;
    public string Label => nameof(named) + Slot.Head;
    ~Spawner() { _ = finalized; }
}

class Tested(Slot Slot) { bool Is(object o) => o is Slot; }
class Backed(long field) { public int Count => field; }
class Family { long id; class Child(long id) : Family { long Get() => id; } }
class Calls(int x) { int nameof(int y) => y; int Get() => nameof(x); }
class Filled(int count) : List<int>(new[] { 1, 2 }) { byte after; }
class Failed(string Message, int Code) : Exception { public override string ToString() => Message + Code; }

[InlineArray(Length)] struct Row { const int Length = (int)Slot.Count + Limits.Name; Padded element; }
ref struct Window { readonly ref readonly int start; Span<byte> rest; }
