"""Writes seeded random scenarios. A step that assigns to `seen` makes an observation."""

# ruff: noqa: E501
import random

NUMBERS = ("sbyte", "byte", "short", "ushort", "char", "int", "uint", "long", "ulong", "nint", "nuint", "float", "double")  # fmt: skip
TYPES = {
    "class": {
        "Node": {"fields": ["Node next", "int value", "Pair pair", "object any", "static Node head"]},
        "Leaf": {"base": "Node", "fields": ["long extra"]},
        "Log": {"fields": ["static int trace", "static long used"]},
    },
    "struct": {"Pair": {"fields": ["int a", "Node b", "Tiny tiny"]}, "Tiny": {"fields": ["byte x", "short y"]}},
    "enum": {"Level": {"underlying": "byte"}},
    "interface": {"IShape": {}},
}
METHODS = {
    "int Note(int n)": ["Log.trace = Log.trace * 7 + n + 1", "return n"],
    "int Bump(ref int it)": ["it += 3", "return it"],
    "int Drop(ref Node it)": ["it = null", "return 1"],
    "void Make(out Node it)": ["it = new Leaf { value = 5 }"],
    "void Put(ref object it, object value)": ["it = value"],
    "Pair Changed(Pair copy, ref Pair own)": ["copy.a += 10", "own.a++", "return copy"],
    # Within a larger expression the JIT unboxes too early, and so may throw another exception than C# defines.
    "int AsInt(object it)": ["return (int)it"],
    "Pair AsPair(object it)": ["return (Pair)it"],
    "string Twice(string text)": ["return text + text"],
    "long Sum(int n)": ["if (n <= 0) return 0", "return n + Sum(n - 1)"],
}
_LITERALS = (
    "0", "1", "2", "3", "7", "31", "33", "64", "127", "128", "255", "256", "65535", "0x7FFF_FFFF", "2147483648", "-1",
    "-2147483648", "0b101", "5u", "0xFFFFFFFF", "3L", "4294967296", "9223372036854775807", "1UL", "16777217", "'a'",
    r"'\x41'", r"'\uffff'", "0.5", "0.1f", "1e10", "2.5e-3f", "3d", "-0.0", "1e38f", "int.MaxValue", "long.MinValue",
    "uint.MaxValue", "ulong.MaxValue", "byte.MaxValue", "double.NaN", "float.Epsilon", "sizeof(long)", "default(short)",
    "0x4000_0040_0000_0001",
)  # fmt: skip
_TEXTS = (
    '""',
    '"a"',
    '"bc"',
    '"abc"',
    r'"\x41z"',
    r'@"\"""',
    r'"\ud83d"',
    r'"\ude00"',
    r'"\U0001F600"',
    "nameof(Node)",
)
_ARITHMETIC = ("+", "-", "*", "/", "%", "+", "-", "*", "&", "|", "^", "<<", ">>", ">>>")
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_CASTS = (
    "Node", "Leaf", "string", "int", "uint", "byte", "long", "Level", "Pair", "ValueType", "Enum", "Array", "object[]",
    "Node[]", "Leaf[]", "int[]", "uint[]", "long[]", "string[]", "Array[]", "IComparable", "IDisposable", "ICloneable",
    "IConvertible", "IShape", "IEquatable<int>", "System.Collections.IList", "System.Collections.Generic.IList<int>",
)  # fmt: skip
_ALLOCATED = "GC.GetAllocatedBytesForCurrentThread()"


class Writer:
    """Types are loosely kept, so that some steps do not compile: those must be refused."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.theme = ("numbers", "objects", "strings", "numbers", "objects", "collections")[seed % 6]

    def scenario(self, length):
        """The variables, as (type, name, value), and the steps."""
        variables = [("object", "seen", "null"), *getattr(self, f"variables_of_{self.theme}")()]
        return variables, ["Log.trace = 0; Node.head = null", *(getattr(self, self.theme)() for _ in range(length))]

    def one(self, *choices):
        """Each «name» in the chosen text is filled by the method of that name."""
        text, *holes = self.random.choice(choices).split("«")
        for hole in holes:
            name, rest = hole.split("»")
            text += getattr(self, name)() + rest
        return text

    def deeper(self, leaves, branches):
        self.depth = getattr(self, "depth", 0) + 1
        text = self.one(*(leaves if self.random.random() < 0.22 * self.depth else branches))
        self.depth -= 1
        return text

    # Numbers

    def variables_of_numbers(self):
        values = [(each, f"v{each}", f"unchecked(({each})({self.one('0', '1', '-1', '7', '200', '-2147483648', '70001')}))") for each in NUMBERS]  # fmt: skip
        return [*values, ("bool", "flag", "true"), ("Level", "level", "(Level)3")]

    def numbers(self):
        return self.one(
            *["seen = «number»"] * 6,
            "seen = «truth»",
            "«variable» = «number»",
            "{ var it = «number»; it «operator»= «number»; seen = it; }",
            "«variable» «operator»= «literal»",
            "«variable»++; --«variable»; seen = «variable»",
            "checked { «variable»--; «variable» += «variable»; }",
            "{ const «type» k = «literal»; seen = k «operator» «variable»; }",
            "{ int sum = 0; for (int i = 0, j = 9; i < j; i++, j--) { if («truth») continue; sum += i; if («truth») break; } seen = sum; }",
            "if («truth») if («truth») seen = 1; else seen = «number»",
            "level = (Level)(«number»); seen = («type»)level",
        )  # fmt: skip

    def number(self):
        leaves = ("«literal»", "«variable»")
        branches = (
            *["«number» «operator» «number»"] * 4, "(«number» «operator» «number»)", "(«number») «operator» «number»",
            "(«type»)«number»", "(«type»)(«number»)", "- «number»", "~«number»", "+ «number»",
            "checked(«number»)", "unchecked(«number»)", "(«truth» ? «number» : «number»)",
        )  # fmt: skip
        return self.deeper(leaves, branches)

    def truth(self):
        leaves = ("flag", "true", "!flag", "«variable» «comparison» «literal»")
        logic = [f"«truth» {symbol} «truth»" for symbol in ("&&", "||", "&", "|", "^")]
        return self.deeper(leaves, (*["(«number») «comparison» («number»)"] * 4, "!(«truth»)", *logic))

    def literal(self):
        return self.one(*_LITERALS)

    def type(self):
        return self.one(*NUMBERS)

    def variable(self):
        return f"v{self.type()}"

    def operator(self):
        return self.one(*_ARITHMETIC)

    def comparison(self):
        return self.one(*_COMPARISONS)

    # Objects, structs and arrays

    def variables_of_objects(self):
        return [
            ("int", "i", "1"), ("long", "far", "3000000000"), ("Node", "n", "new Node()"), ("Node", "m", "null"),
            ("Pair", "p", "new Pair()"), ("Pair", "q", "new Pair { a = 4 }"), ("object", "o", "5"),
            ("int[]", "ints", "new int[3]"), ("Pair[]", "pairs", "new Pair[2]"), ("Node[]", "nodes", "new Leaf[2]"),
            ("object[]", "things", "new Node[2]"),
        ]  # fmt: skip

    def objects(self):
        return self.one(
            "«effect»", "«effect»", "«effect»", "«effect»", "«effect»", "seen = Log.trace", "seen = «integer»",
            "seen = «pair».a", "seen = «node» == «node»", "seen = ReferenceEquals(«thing», «thing»)",
            "{ object it = «thing»; «cast» }", "{ object it = «thing»; «cast» }", "«measured»",
            "seen = i + p.a * 3 + q.a * 5 + pairs[0].a * 7 + pairs[1].tiny.y * 11 + p.tiny.y * 13",
        )  # fmt: skip

    def effect(self):
        return self.one(
            "«integer_place» = «integer»", "«integer_place» += «integer»", "«integer_place»++", "«node_place» = «node»",
            "«pair_place» = «pair»", "«pair_place».tiny.y -= 9", "o = «thing»", "things[«index»] = «thing»",
            "Make(out «node_place»)", "Put(ref things[«index»], «thing»)", "n = new Node { next = «node» }",
            "ints = new int[«length»]", "{ Make(out var made); m = made; }", "things = new object[2]",
        )  # fmt: skip

    def measured(self):
        """The JIT may allocate a box before it works out the value, so the reading is not boxed at once."""
        return f"{{ long before = {_ALLOCATED}; {self.one('«effect»' if self.theme == 'objects' else 's = «text»')}; Log.used = {_ALLOCATED} - before; seen = Log.used; }}"  # fmt: skip

    def cast(self):
        type = self.one(*_CASTS)
        return f"{type} cast = ({type})it; o = cast; seen = ReferenceEquals(o, it);"

    def length(self):
        return self.one("3", "i % 9", "i % 2 - 1", "far", "2u", "30000")

    def index(self):
        return self.one("0", "1", "0", "1", "2", "i % 3", "Note(1)", "far", "'\\0'", "Drop(ref m)")

    def integer_place(self):
        return self.deeper(("i", "p.a"), ("«node_place».value", "ints[«index»]", "«pair_place».a"))

    def integer(self):
        branches = ("«integer» + «integer»", "Note(«integer»)", "Bump(ref «integer_place»)", "Drop(ref «node_place»)")
        return self.deeper(("2", "«integer_place»", "ints.Length", "(int)Sum(3)"), (*branches, "AsInt(o)", "«pair».a"))

    def node_place(self):
        return self.deeper(("n", "n", "m", "Node.head"), ("n", "«node_place».next", "nodes[«index»]", "«pair_place».b"))

    def node(self):
        made = ("new Node { value = «integer» }", "new Leaf { pair = «pair», any = «thing» }")
        return self.deeper(("null", "new Node()", "«node_place»"), (*made, "(i > 2 ? «node_place» : new Leaf())"))

    def pair_place(self):
        return self.deeper(("p", "q"), ("pairs[«index»]", "«node_place».pair"))

    def pair(self):
        made = ("new Pair { a = «integer», b = «node» }", "Changed(«pair», ref «pair_place»)", "AsPair(o)")
        return self.deeper(("«pair_place»", "«pair_place»", "default(Pair)"), made)

    def thing(self):
        return self.one(
            "«node»", "«integer»", "«pair»", "o", '"text"', "(Level)2", "(byte)2", "7L", "ints", "nodes", "things",
            "new string[1]", "new int[1][]", "new Level[1]", "new object()", "null", "true",
        )  # fmt: skip

    # Strings

    def variables_of_strings(self):
        return [("string", name, self.one(*_TEXTS, "null", "new string('z', 3)")) for name in ("s", "t", "u")]

    def strings(self):
        return self.one(
            "«measured»", "«measured»", "«measured»", "t = «text»", "seen = («text»).Length", "seen = «text» == «text»",
            "seen = ReferenceEquals(«text», «text»)", "seen = (object)(«text») == s", "seen = «text»",
            f"{{ long before = {_ALLOCATED}; u += «text»; Log.used = {_ALLOCATED} - before; seen = Log.used; }}",
            "seen = ReferenceEquals(string.Intern(«text»), string.Intern(«text»))",
            's = «constant_text»; t = "a"; u = null',
            "if (s != null && s.Length > 40) s = null; if (t != null && t.Length > 40) t = null; u = t",
        )  # fmt: skip

    def constant_text(self):
        return self.one(*_TEXTS)

    def text(self):
        leaves = ("s", "t", "u", "s", "«constant_text»", "«constant_text»", "(string)null", "new string('q', 2)")
        sums = ("«text» + «text»", "«text» + «text» + «text»", "«text» + («text» + «text»)")
        return self.deeper(leaves, (*sums, "«text» + «text»", "Twice(«text»)", "(s == t ? «text» : u)"))

    # Collections

    def variables_of_collections(self):
        return [
            *(("Node", name, "new Node()") for name in "abc"), ("Pair", "p", "new Pair()"),
            ("object[]", "large", "new object[11000]"), ("WeakReference", "w", "new WeakReference(a)"),
            ("WeakReference", "x", "new WeakReference(large)"),
        ]  # fmt: skip

    def collections(self):
        return self.one(
            "«root» = new Node { next = «root» }", "«root» = «root»", "«root» = null", "«root».next = «root»",
            "«root».any = p", "large[0] = «root»", "large = new object[11000]", "«weak» = new WeakReference(«root»)",
            "GC.Collect(0)", "GC.Collect(1)", "GC.Collect()", "seen = «weak».IsAlive", "seen = «weak».IsAlive",
            "seen = GC.GetGeneration(«root»)", "seen = GC.GetGeneration(«weak»)", "«root» = (Node)«weak».Target",
            "{ int before = GC.CollectionCount(«generation»); seen = before >= 0; }",
            "{ int before = GC.CollectionCount(1); GC.Collect(«generation»); seen = GC.CollectionCount(1) - before; }",
        )  # fmt: skip

    def root(self):
        return self.one("a", "b", "c", "p.b", "Node.head")

    def weak(self):
        return self.one("w", "x")

    def generation(self):
        return self.one("0", "1", "2", "3", "-1")
