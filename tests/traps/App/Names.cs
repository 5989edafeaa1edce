extern alias old;
global using Pair = (byte Low, long High);
using static Traps.Outer;
using unsafe Cursor = int*;

namespace Traps
{
    public class Outer { public struct Inner { public short X; } protected struct Half { byte b; } }

    class Derived : Entity<decimal>
    {
        Handle handle;
        Guid id;
        Secret secret;
        Friendly friendly;
        Timer? timer;
        Half half;
        old::Traps.Legacy.Listed listed;
    }

    unsafe struct Aliased { Pair pair; Inner inner; Cursor cursor; Slot? slot; nint native; dynamic? anything; }

    struct Maybe<T, U> where U : unmanaged { T? annotated; U? wrapped; unsafe fixed byte spare[3]; }
    struct Closed { Maybe<long, short> maybe; (byte, long, byte, short, int, byte, long, byte, bool) wide; }

    namespace Net
    {
        using Guid = long;
        struct Session { byte state; Guid key; global::System.Guid real; }
    }
}

namespace Traps.Imports
{
    using static Near;

    class Near { public const int Most = 5; public struct Token { byte b; } }
    class Far { public const int Most = 50; public struct Token { long l; } }
    class Heir : Far { }

    namespace Inner
    {
        using static Heir;

        unsafe struct NotInherited { Token token; fixed byte bytes[Most]; }
    }
}
