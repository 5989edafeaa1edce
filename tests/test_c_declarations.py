"""What is read from a header. The expected figures are those of the C and C++ standards, AAPCS64 and the Itanium ABI."""

# ruff: noqa: E501 - a case reads best on one line

from pathlib import Path

import pytest

from layoutcalc import InputError
from layoutcalc.interop.c.clang import Clang, Output, find_clang
from layoutcalc.interop.c.debug_info import unescape
from layoutcalc.interop.c.preprocessed import Preprocessed
from layoutcalc.interop.c.reader import Wanted, read_headers
from layoutcalc.interop.c.system_headers import View, views
from layoutcalc.interop.foreign import Number
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Location
from layoutcalc.model.platforms import TARGETS
from tests.binding_support import zig

C = r"""
typedef unsigned short word;
typedef word count;
typedef struct { int x; } Unnamed;
typedef Unnamed Again;
typedef struct tag { int x; } Tagged;
typedef enum { LOW = -1, HIGH = 2 } Level;
enum wide { FAR = 1ll << 32 };
enum small : unsigned char { TINY };
union either { int i; double d; };
struct hidden;
typedef float float3 __attribute__((ext_vector_type(3)));
struct all {
  count n; const volatile int fixed; _Atomic(struct { char a[3]; }) atom; float _Complex z; double _Complex w;
  long double big; Level level; enum small small; struct tag tagged; union either either; count grid[2][3]; float3 v;
  void *any; const char *const *names; volatile int *restrict port; struct hidden *hidden; int (*f)(void);
  int (*row)[2]; struct { int x; } *nameless; struct { int y; } inner; enum { ONE } one; char tail[];
};
struct bits { char c; unsigned a : 3, b : 6, : 0, d : 8; };
int none(void); int old(); int more(const char *, ...); static int own(void) { return 0; }
void lengths(int n, int two[2], const float four[static 4u], int any[], int grid[3][5]);
int renamed(void) __asm__("other");
char *getenv(const char *);
#define SMALL ((signed char)-128)
#define BYTE ((unsigned char)255)
#define ZERO 0u
#define LARGEST 0xFFFFFFFFFFFFFFFFull
#define INVALID ((void *)-1)
#define RATIO 0.5
#define BROKEN nothing +
"""
CPP = """
namespace a { namespace b { struct Deep { int n; }; enum class One { Same = 1, Own }; const int Limit = 3; } }
namespace a { enum class Two : short { Same = 2 }; struct Deep { char c; }; extern "C" int inside(int); }
struct Base { int x; };
class Shape : Base { virtual void draw(); static int count; int Base::*member; int &one; int &&other; };
struct Outer { struct Deep { short s; } deep; };
enum class Ahead : short; struct Holds { Ahead ahead; };
struct Made { Made(); };
struct Owner { ~Owner(); };
void twice(int); void twice(float);
"""


def read(folder, text, name="a.h", target="linux-arm64", functions="", **setup):
    zig()
    path = Path(folder, name)
    path.write_text(text, encoding="utf-8")
    wanted = Wanted(functions.split(), lambda offered: [each for each in offered if each in text])
    return read_headers(CSetup(headers=[path], **setup), TARGETS[target], wanted, lambda file: None)


@pytest.fixture(scope="module")
def c(tmp_path_factory):
    return read(tmp_path_factory.mktemp("c"), C, functions="none old more own lengths renamed getenv absent")


@pytest.fixture(scope="module")
def cpp(tmp_path_factory):
    return read(tmp_path_factory.mktemp("cpp"), CPP, "a.HPP", functions="inside twice")


def members(header, name):
    (type,) = header.types_named(name)
    return {each.name: each.type for each in type.record.members}


def test_each_kind_of_member(c):
    assert {name: (it.kind, it.name, it.size, it.aliases) for name, it in members(c, "all").items()} == {
        "n": ("integer", "count", 2, ("count", "word", "unsigned short")),
        "fixed": ("integer", "int", 4, ("int",)),
        "atom": ("record", "struct", 3, ("",)),
        "z": ("array", "float _Complex", 8, ()),
        "w": ("array", "double _Complex", 16, ()),
        "big": ("float", "long double", 16, ("long double",)),
        "level": ("integer", "Level", 4, ("Level", "enum")),
        "small": ("integer", "enum small", 1, ("enum",)),
        "tagged": ("record", "struct tag", 4, ("tag",)),
        "either": ("record", "union either", 8, ("either",)),
        "grid": ("array", "count[2][3]", 12, ("count", "word", "unsigned short")),
        "v": ("array", "float3", 16, ("float3", "float")),
        "any": ("pointer", "void *", 8, ()),
        "names": ("pointer", "const char **", 8, ()),
        "port": ("pointer", "int *", 8, ()),
        "hidden": ("pointer", "hidden *", 8, ()),
        "f": ("pointer", "function pointer", 8, ()),
        "row": ("pointer", "pointer", 8, ()),
        "nameless": ("pointer", "pointer", 8, ()),
        "inner": ("record", "struct", 4, ("",)),
        "one": ("integer", "enum", 4, ("enum",)),
        "tail": ("array", "char[]", 0, ("char",)),
    }


def test_what_members_hold_and_point_to(c):
    all = members(c, "all")
    elements = {name: (it.count, it.element.kind, it.element.size) for name, it in all.items() if it.element}
    assert elements == {
        "z": (2, "float", 4),
        "w": (2, "float", 8),
        "grid": (2, "array", 6),
        "v": (4, "float", 4),
        "tail": (0, "integer", 1),
    }
    pointees = [all[name].pointee for name in ("any", "hidden", "f")]
    assert [(it.kind, it.name, it.aliases) for it in pointees] == [
        ("void", "void", ("void",)),
        ("opaque", "struct hidden", ("hidden",)),
        ("function", "function", ()),
    ]
    assert [name for name, it in all.items() if it.is_const] == ["fixed"]
    assert (all["names"].pointee.is_const, all["port"].pointee.is_const) == (True, False)


def test_a_bit_field_takes_the_bytes_that_it_touches(c):
    found = [(it.name, it.type.name, it.offset, it.size) for it in c.types_named("bits")[0].record.members]
    assert found == [
        ("c", "char", 0, 1),
        ("a", "unsigned int:3", 1, 1),
        ("b", "unsigned int:6", 1, 2),
        ("d", "unsigned int:8", 4, 1),
    ]


def test_a_type_without_a_tag_takes_its_first_typedef(c):
    assert [c.types_named(each)[0].record.name for each in ("Again", "Tagged")] == ["Unnamed", "tag"]
    assert {each.name for each in c.enumerations} >= {"wide", "small"}
    assert c.types_named("Level")[0].enumeration.name == "Level"


@pytest.mark.parametrize(
    ("name", "found"),
    [(" struct  tag ", ["struct tag"]), ("::tag", ["struct tag"]), ("enum wide", ["enum wide"]), ("word", []), ("hidden", [])],
)  # fmt: skip
def test_only_defined_records_and_enums_are_found_by_name(c, name, found):
    assert [each.name for each in c.types_named(name)] == found


def test_functions(c):
    found = {
        name: (len(it.signature.parameters), it.signature.is_variadic, it.signature.states_parameters, it.is_static)
        for name, it in c.functions.items()
    }
    assert found == {
        **dict.fromkeys(("none", "renamed"), (0, False, True, False)),
        "old": (0, False, False, False),
        "more": (1, True, True, False),
        "own": (0, False, True, True),
        "lengths": (5, False, True, False),
        "getenv": (1, False, True, False),
    }
    assert [c.functions[each].symbol for each in ("none", "renamed")] == ["none", "other"]
    lengths = [(it.name, it.type.count) for it in c.functions["lengths"].signature.parameters]
    assert lengths == [("", 0), ("", 2), ("", 4), ("", 0), ("", 3)]
    assert not c.functions["getenv"].signature.result.pointee.is_const, "only the system's getenv lends its result"


def test_numbers(c):
    assert {name: (it.value, it.size, it.is_last) for name, it in c.numbers.items()} == {
        "LOW": (-1, 4, False),
        "HIGH": (2, 4, True),
        "FAR": (1 << 32, 8, True),
        "TINY": (0, 4, True),
        "ONE": (0, 4, True),
        "SMALL": (-128, 1, False),
        "BYTE": (255, 1, False),
        "ZERO": (0, 4, False),
        "LARGEST": ((1 << 64) - 1, 8, False),
        "INVALID": (-1, 8, False),
    }


def test_a_class(cpp):
    (shape,) = cpp.types_named("class Shape")
    assert [(it.name, it.type.kind, it.type.name, it.offset, it.size) for it in shape.record.members] == [
        ("vtable", "pointer", "pointer", 0, 8),
        ("", "record", "struct Base", 8, 4),
        ("member", "integer", "member pointer", 16, 8),
        ("one", "pointer", "int *", 24, 8),
        ("other", "pointer", "int *", 32, 8),
    ]
    assert (shape.name, shape.record.members[0].type.pointee.kind) == ("class Shape", "void")
    records = [cpp.types_named(each)[0].record for each in ("Base", "Made", "Owner")]
    assert [(it.is_trivial, it.goes_by_address) for it in records] == [(True, False), (False, False), (False, True)]


def test_an_enum_that_is_only_declared_has_the_size_of_its_base(cpp):
    assert members(cpp, "Holds")["ahead"].size == 2


def test_namespaces(cpp):
    sizes = {name: sorted(it.size for it in cpp.types_named(name)) for name in ("Deep", "Outer::Deep", "a::Deep", "a::b::Deep", "c::Deep")}  # fmt: skip
    assert sizes == {"Deep": [1, 2, 4], "Outer::Deep": [2], "a::Deep": [1], "a::b::Deep": [4], "c::Deep": []}
    assert cpp.numbers == {"Own": Number(2, 4, False, True), "Limit": Number(3, 4, False)}
    assert (list(cpp.functions), list(cpp.unreadable)) == (["inside"], ["twice"])


def test_a_pointer_of_another_width_than_the_targets(tmp_path):
    header = read(tmp_path, "struct S { int *__ptr32 near; int *far; };", target="win-x64")
    assert [each.size for each in members(header, "S").values()] == [4, 8]


def test_a_header_that_leaves_a_declaration_open_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.h.*: does not compile for linux-arm64: expected"):
        read(tmp_path, "void f(void);\nvoid g(void) {", functions="f", flags=["-xc"])


@pytest.mark.parametrize("name", ["a.HPP", "a.hxx"])
def test_the_suffix_of_a_cpp_header_settles_its_language(tmp_path, name):
    """An empty struct has one byte in C++, and none in GNU C."""
    assert read(tmp_path, "struct S {};", name).types_named("S")[0].size == 1


@pytest.mark.parametrize("flag", ["-xc++", "-std=c++20"])
def test_a_flag_may_ask_for_cpp(tmp_path, flag):
    """Of two declarations of one name, the less nested is meant."""
    text = "namespace a { namespace b { const int N = 2; } const int N = 1; namespace c { const int N = 3; } }"
    assert read(tmp_path, text, flags=[flag]).numbers["N"].value == 1


def test_an_include_folder_and_a_define(tmp_path):
    (tmp_path / "stdint.h").write_text("typedef WIDTH own;")
    header = read(tmp_path, "#include <stdint.h>\nstruct S { own n; };", include_dirs=[tmp_path], defines=["WIDTH=short"])  # fmt: skip
    assert members(header, "S")["n"].size == 2


PREPROCESSED = r"""# 1 "<stdin>"
# 1 "<built-in>" 1 3
#define __clang__ 1
# 1 "<command line>" 1
#define GIVEN 2
# 1 "/sdk/os.h" 1 3
#define OF_THE_SYSTEM 3
#define GONE 4
void pipe(int ends[2]); const int system_limit = 1;
# 1 "/src/caf\303\251\\\377.h" 1
#undef GONE
#undef NEVER_DEFINED
#define EMPTY
#define TEXT "a"
#define CALL(a) a
#define OWN (5)
static const unsigned own_limit = 6; void own(int n, char name[16u], int other[n]);
# 1 "/usr/include/sqlite3.h" 1 3
# 9 "/src/parser.y"
"""


def test_the_preprocessors_output():
    text = Preprocessed(PREPROCESSED)
    files = {"/sdk/os.h": True, "/src/café\\\ufffd.h": False, "/usr/include/sqlite3.h": False}
    assert text.files == {str(Path(name).absolute()): is_system for name, is_system in files.items()}
    assert [text.is_system_file(each) for each in ("/src/../sdk/os.h", "/unread.h")] == [True, False]
    assert dict(text.constants()) == {"GIVEN": True, "OF_THE_SYSTEM": True, "OWN": False, "own_limit": False}
    assert [text.expansion(each) for each in ("OWN", "CALL", "GONE")] == [" (5)", None, None]
    assert [text.is_macro(each) for each in ("CALL", "GONE", "__clang__")] == [True, False, False]
    assert text.own_names == {"static", "const", "unsigned", "own_limit", "void", "own", "int", "n", "char", "name", "u", "other"}  # fmt: skip
    assert text.names - text.own_names == {"pipe", "ends", "system_limit"}
    assert text.array_parameters == {"pipe": {0: 2}, "own": {1: 16}}


def test_llvms_escapes():
    assert unescape(r'"caf\C3\A9\\\FF"') == "café\\\ufffd"


@pytest.mark.parametrize(
    ("complaints", "failed", "errors"),
    [
        ("a.h:3:1: error: one\nnote\nb.h:4:9: fatal error: two", True, [(Location("a.h", 3), "one"), (Location("b.h", 4), "two")]),
        ("\nclang: error: error: last\nclang: error: more\nclang: error: yet more", True, [(None, "last")]),
        ("", True, [(None, "the compiler stopped")]),
        ("a remark", False, []),
    ],
)  # fmt: skip
def test_clangs_complaints(complaints, failed, errors):
    assert [(each.location, each.message) for each in Output("", complaints, failed).errors] == errors


def test_a_compiler_that_cannot_be_started(tmp_path):
    with pytest.raises(InputError, match=r"gone cannot be run: \w.*\n.*install clang"):
        Clang([str(tmp_path / "gone"), "clang"]).run(["--version"])


def test_the_types_that_another_library_may_lay_out_otherwise():
    view = View(Clang(["clang"]), [], standard_library_is_foreign=True)
    assert view.doubt("std::__1::vector<std::__1::map<int> >") == "the layout of std::vector depends on the C++ library"
    assert [view.doubt(each) for each in ("std::__1::array<int, 2>", "own::vector", "int_fast16_t")] == [None] * 3


@pytest.mark.parametrize(
    ("target", "tried"),
    [
        ("osx-arm64", [(True, False, False)]),
        ("linux-arm", [(True, True, False)]),
        ("android-arm64", [(False, False, False)]),
        ("win-x86", [(False, False, False), (True, True, True), (True, True, True)]),
    ],
)
def test_whose_c_and_cpp_libraries_each_attempt_has(target, tried):
    """Only Apple builds with libc++, which is the C++ library of the `headers` extra."""
    zig()
    found = [it for it in views(Clang(["clang"]), TARGETS[target], False, True) if not it.is_of_this_machine]
    assert [(it.has_libc, it.standard_library_is_foreign, it.is_mingw) for it in found] == tried


def test_the_extras_clang_is_told_where_its_own_headers_are(monkeypatch):
    zig()
    monkeypatch.setenv("PATH", "")
    assert "stddef.h" in [each.name for each in find_clang(None).own_headers.iterdir()]
