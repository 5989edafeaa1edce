from tests.support import SPECS


def test_two_inputs(cli, write):
    old = write('[struct.Same]\nfields = ["int a"]\n[struct.S]\nfields = ["int a", "int b"]\n[struct.Gone]', "old.toml")
    new = write('[struct.Same]\nfields = ["int a"]\n[struct.S]\nfields = ["long a", "int b"]\n[struct.New]', "new.toml")
    run = cli("diff", old, new)
    assert run.code == 1
    assert "Same" not in run.out
    assert "`a`: type int -> long" in run.out and "`b`: offset 4 -> 8" in run.out
    statuses = {each["name"]: each["status"] for each in cli("diff", old, new, "--format", "json").json["differences"]}
    assert statuses == {"S": "changed", "New": "added", "Gone": "removed"}
    assert "removed" in cli("diff", old, new, "--type", "Gone").out
    assert cli("diff", old, new, "--type", "Neither").code == 2


def test_is_this_struct_the_same_on_32_bit(cli):
    same = cli("diff", SPECS / "win32.toml", "--type", "FILETIME")
    assert (same.code, same.out) == (0, "")
    assert "size 24 -> 12" in cli("diff", SPECS / "win32.toml", "--type", "SECURITY_ATTRIBUTES").out


def test_datetimeoffset_changes_places_between_mono_and_dotnet(cli, write):
    run = cli("diff", write('[struct.Login]\nfields = ["DateTimeOffset at"]'), "--runtime", "mono,net10.0")
    assert "`at._dateTime`: offset 0 -> 8" in run.out
    assert "`at._offsetMinutes`: type short -> int, offset 8 -> 0" in run.out


def test_a_datetime_reorders_a_struct_on_net6(cli, write):
    spec = write('[struct.Tick]\nfields = ["ushort venue", "uint volume", "DateTime when"]')
    run = cli("diff", spec, "--runtime", "net6.0,net8.0")
    assert "`venue`: offset 4 -> 0" in run.out and "`volume`: offset 0 -> 4" in run.out


def test_an_assembly_equals_its_spec(cli, recordings):
    folder = recordings / "random-1"
    assert cli("diff", folder / "nested.toml", folder / "nested.dll", "--runtime", "net8.0").code == 0


def test_it_needs_two_things_and_never_calls_the_unknown_the_same(cli, write):
    assert cli("diff", SPECS / "valve.toml").code == 2
    spec = write('[struct.S]\nfields = ["O v"]\n[struct.O]\nopaque = true')
    assert "cannot be worked out" in cli("diff", spec, spec, "--target", "win-x64").out
