using System.Runtime.InteropServices;
using Wide = System.Runtime.InteropServices.DefaultCharSetAttribute;

[module: Wide(CharSet.Unicode)]

namespace Traps.Legacy
{
    // Before C# 14, `field` is a name like any other.
    public partial struct Listed { char field; public char Value { get => field; } }
}
