// Asks the running runtime for layouts. Reads a request from each line of a file, ASSEMBLY_PATH <tab> TYPE_NAME, and
// answers each with a line of JSON. The first line of output gives the target and the bytes of a Vector<T>.
// It calls no method of the types that it measures, and is given copies that have no static constructors.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;

static class Probe
{
    static readonly bool IsMono = Type.GetType("Mono.Runtime") != null;

    // ldflda only adds an offset, so one pinned array can stand in for an instance of any type.
    static readonly byte[] StandIn = new byte[64];
    static readonly IntPtr StandInData = GCHandle.Alloc(StandIn, GCHandleType.Pinned).AddrOfPinnedObject();
    static readonly long StandInFirstField = (long)StandInData - (IsMono ? 2 : 1) * IntPtr.Size;
    static readonly Dictionary<string, bool> SameFiles = new Dictionary<string, bool>();
    static object kept;

    // Arguments: the request file, the answer file, then folders to search for assemblies.
    static void Main(string[] args)
    {
        AppDomain.CurrentDomain.AssemblyResolve += (_, wanted) => args.Skip(2)
            .Select(folder => Path.Combine(folder, new AssemblyName(wanted.Name).Name))
            .SelectMany(stem => new[] { stem + ".dll", stem + ".exe" })
            .Where(File.Exists).Select(Assembly.LoadFrom).FirstOrDefault();
        using (var answers = new StreamWriter(args[1]) { AutoFlush = true, NewLine = "\n" })
        {
            var system = RuntimeInformation.IsOSPlatform(OSPlatform.Windows) ? "win"
                : RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? "osx" : "linux";
            var processor = RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();
            answers.WriteLine(system + "-" + processor + " " + VectorBytes());
            foreach (var request in File.ReadAllLines(args[0]))
                answers.WriteLine(Answer(request.Split(new[] { '\t' }, 2)));
        }
    }

    static int VectorBytes()
    {
        var vector = Type.GetType("System.Numerics.Vector`1[System.Byte], " + (IsMono ? "mscorlib" : "System.Numerics.Vectors"));
        return vector == null ? 0 : SizeOf(vector);
    }

    static string Answer(string[] request)
    {
        try
        {
            var isCore = request[0] == "" || Path.GetFileName(request[0]) == "System.Private.CoreLib.dll";
            var assembly = isCore ? typeof(object).Assembly : Assembly.LoadFrom(request[0]);
            if (!isCore && !IsSameFile(assembly.Location, request[0]))
                return "{\"trouble\":\"its own assembly of that name\"}";
            var type = isCore ? Type.GetType(request[1], true) : assembly.GetType(request[1], true);
            return "{" + string.Join(",", Describe(type)) + "}";
        }
        catch (TypeLoadException) { return "{\"load_error\":true}"; }
        catch (Exception e) { return "{\"trouble\":\"" + e.GetType().Name + "\"}"; }
    }

    // By content, since either path may go through a link.
    static bool IsSameFile(string loaded, string asked)
    {
        if (!SameFiles.TryGetValue(asked, out var same))
            same = SameFiles[asked] = loaded == asked || File.ReadAllBytes(loaded).SequenceEqual(File.ReadAllBytes(asked));
        return same;
    }

    static IEnumerable<string> Describe(Type type)
    {
        if (type.IsValueType) yield return "\"size\":" + SizeOf(type);
        if (!type.IsByRefLike && !(IsMono && type.IsAbstract)) yield return "\"heap_size\":" + HeapSize(type);
        if (type.IsEnum) yield break;
        var fields = InstanceFields(type);
        yield return "\"offsets\":[" + string.Join(",", Offsets(type, fields)) + "]";
        if (!type.IsByRefLike && !type.IsGenericType) yield return Marshaled(type, fields);
    }

    static string Marshaled(Type type, FieldInfo[] fields)
    {
        try
        {
            var size = Marshal.SizeOf(type);
            if (!IsMono) TryMarshaling(type, size);
            var offsets = fields.Select(field => (long)Marshal.OffsetOf(field.DeclaringType, field.Name));
            return "\"native_size\":" + size + ",\"native_offsets\":[" + string.Join(",", offsets) + "]";
        }
        catch (Exception e) when (e is ArgumentException or TypeLoadException or MarshalDirectiveException or InvalidProgramException)
        {
            return "\"native_error\":true";
        }
    }

    // Marshal.SizeOf answers even when a nested field cannot be marshaled; only doing it tells.
    static void TryMarshaling(Type type, int size)
    {
        // Null fields are skipped when marshaling, so the types behind them are tried on their own.
        foreach (var field in InstanceFields(type))
        {
            var inline = field.GetCustomAttribute<MarshalAsAttribute>()?.Value == UnmanagedType.ByValArray
                ? field.FieldType.GetElementType() : field.FieldType;
            if (inline != null && inline != type && inline.Assembly == type.Assembly && !inline.IsPrimitive
                && !inline.IsAutoLayout && !inline.IsGenericType && !inline.HasElementType)
                TryMarshaling(inline, Marshal.SizeOf(inline));
        }
        if (type.IsAbstract) return;
        try
        {
            var instance = FormatterServices.GetUninitializedObject(type);
            GC.SuppressFinalize(instance);
            Marshal.StructureToPtr(instance, Marshal.AllocHGlobal(2 * size + 64), false);
        }
        catch (Exception e) when (e is InvalidOperationException or ArgumentNullException)
        {
            // Such as a SafeHandle field, which is fine in a call though not in this method.
        }
    }

    static FieldInfo[] InstanceFields(Type type) => type == null ? new FieldInfo[0] : InstanceFields(type.BaseType)
        .Concat(type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly)
            .OrderBy(field => field.MetadataToken)).ToArray();

    static int SizeOf(Type type)
    {
        var method = new DynamicMethod("size", typeof(int), Type.EmptyTypes, typeof(Probe).Module, true);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Sizeof, type);
        il.Emit(OpCodes.Ret);
        return ((Func<int>)method.CreateDelegate(typeof(Func<int>)))();
    }

    // CoreCLR keeps an instance's size in its method table, which also serves abstract classes.
    static long HeapSize(Type type) => !IsMono ? Marshal.ReadInt32(type.TypeHandle.Value, 4) : Enumerable.Range(0, 4).Min(_ =>
    {
        var before = GC.GetAllocatedBytesForCurrentThread();
        kept = FormatterServices.GetUninitializedObject(type);
        GC.SuppressFinalize(kept);
        return GC.GetAllocatedBytesForCurrentThread() - before;
    });

    static IEnumerable<int> Offsets(Type type, FieldInfo[] fields)
    {
        var addresses = new long[fields.Length];
        if (fields.Length == 0) return new int[0];
        var parameters = new[] { typeof(object), typeof(IntPtr), typeof(long[]) };
        var method = new DynamicMethod("offsets", null, parameters, typeof(Probe).Module, true);
        var il = method.GetILGenerator();
        for (var i = 0; i < fields.Length; i++)
        {
            il.Emit(OpCodes.Ldarg_2);
            il.Emit(OpCodes.Ldc_I4, i);
            il.Emit(type.IsValueType ? OpCodes.Ldarg_1 : OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldflda, fields[i]);
            il.Emit(OpCodes.Conv_U);
            il.Emit(OpCodes.Conv_U8);
            il.Emit(OpCodes.Stelem_I8);
        }
        il.Emit(OpCodes.Ret);
        ((Action<object, IntPtr, long[]>)method.CreateDelegate(typeof(Action<object, IntPtr, long[]>)))(StandIn, StandInData, addresses);
        var origin = type.IsValueType ? (long)StandInData : StandInFirstField;
        return addresses.Select(address => (int)(address - origin));
    }
}
