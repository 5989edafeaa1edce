namespace Traps;

public static class Limits
{
    public const int Line = 1 << 6, Name = 0x10 + 'A' % 8;
    public const string Library = "traps" + "." + nameof(Line);
}

public enum Slot : byte { Head = default, Body = Head + 3, Feet, Count }

internal struct Friendly { public Id Id; public bool Flag; }

[StructLayout(LayoutKind.Explicit, Size = 2 * Line)]
public unsafe struct Padded
{
    [FieldOffset(Line - sizeof(long))] public long Value;
    [field: FieldOffset(Line)] public int Owner { get; set; }
    [FieldOffset(0)] public fixed char Text[(int)Slot.Count];
}

public abstract class Entity<T>
{
    protected struct Handle { public T Key; public byte Age; }
    private struct Guid { public byte Hidden; }
    private protected struct Secret { public short Value; }
    protected int seed;
}

public abstract record Shape(int Id) { public abstract long Area { get; init; } }
