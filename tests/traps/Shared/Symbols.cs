#define LOCAL
#undef TRACE
namespace Traps;

// Compiled into two assemblies, with other symbols in each.
internal struct Symbols
{
#if IS_APP
    long app;
#elif IS_LIBRARY
    byte library;
#endif
#if TOO_EARLY || TAKEN_BACK || TRACE || DEBUG || NET9_0 || NETFRAMEWORK
    decimal never;
#endif
#if INDENTED && !ENDS_ITS_LINE
    char broken;
#endif
#if IN_TIME && IMPORTED && LOCAL && RELEASE && NET10_0 && NET5_0_OR_GREATER && NETCOREAPP3_1_OR_GREATER
    short always;
#endif
    string text => @"
#if false
";
    /*
#else
    */
#if false
    /* not the start of a comment {
#endif
    int last;
}
