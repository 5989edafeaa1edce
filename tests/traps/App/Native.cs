using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using Layout = System.Runtime.InteropServices.StructLayoutAttribute;

namespace Traps;

[Layout(layoutKind: LayoutKind.Sequential, Pack = Packing, CharSet = CharSet.Unicode)]
struct Record
{
    const int Packing = 2;
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = Limits.Name + 1)] string owner;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3, ArraySubType = UnmanagedType.U1)] bool[] flags;
    [MarshalAs(UnmanagedType.SafeArray, SafeArraySubType = VarEnum.VT_BSTR)] string[] names;
}

[UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.Unicode)]
[return: MarshalAs(UnmanagedType.I1)]
delegate bool Callback(string text, out int count);

[UnsupportedOSPlatform("osx")]
static unsafe partial class Native
{
    public const uint Mask = ~0u >> 4;
    const char Letter = 'x';

    [DllImport(Limits.Library, EntryPoint = "do_" + nameof(Open), CallingConvention = CallingConvention.StdCall, ExactSpelling = true)]
    static extern int Open([In, Out] ref Record record, [Out] byte[] bytes, in long at, Callback callback);

    [DllImport("c", PreserveSig = false, CharSet = CharSet.Auto)]
    static extern void Each(delegate* unmanaged[Cdecl]<int, void> visit, params int[] rest);

    [LibraryImport("c", StringMarshalling = StringMarshalling.Utf8), UnmanagedCallConv(CallConvs = new[] { typeof(CallConvCdecl) })]
    [return: MarshalAs(UnmanagedType.Bool)]
    private static partial bool Put(string text, out int written);

    [LibraryImport("c"), SupportedOSPlatform("windows10.0"), SupportedOSPlatform("linux")]
    private static partial int Plain(int* values);

    static int Wrapped()
    {
        return Inner();
        [DllImport("c")] static extern int Inner();
    }
}
