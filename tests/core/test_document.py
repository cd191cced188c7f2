import pytest

from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.schema import typed


def refusal(text):
    with pytest.raises(InputError) as caught:
        document.parse(text, "a.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "start", "advice"),
    [
        ("a: 1\nb: 2\na: 3", "a.yaml:3: a: duplicate key", "first given on line 1"),
        ("a:\n\tb: 1", "a.yaml:2: not valid YAML", "not tabs"),
        ("a: 1\nb: c: d", "a.yaml:2: not valid YAML", "quotes"),
        ("a: 1\nb:\xa02\nc: 3", "a.yaml:3: not valid YAML", "no-break space"),
        ("```yaml\na: 1\n```", "a.yaml:1: not valid YAML", "remove the ``` lines"),
        ("a: 1\n---\nb: 2", "a.yaml:2: a second document", "keep one"),
        ("# nothing\n", "a.yaml:1:", "empty"),
        ("a: 1\nb: \x00", "a.yaml:2: the character U+0000", "remove it"),
        ("a: 1\n[b]: 2", "a.yaml:2:", "plain text"),
        ("a: 1\n!!python/name:os.getcwd b: 2", "a.yaml:2:", "plain text"),
        ("a: &x [*x]", "a.yaml:1: a[0]:", "no finished anchor"),
        ("a: {<<: 1}", "a.yaml:1: a.<<:", "only a mapping"),
    ],
)
def test_bad_yaml_is_refused_with_its_line(text, start, advice):
    assert refusal(text).startswith(start)
    assert advice in refusal(text)


@pytest.mark.parametrize("brackets", ["[", "{a: ", "- "])
def test_deep_nesting_is_refused(brackets):
    assert "nested too deeply; the limit is 20" in refusal(brackets * 50_000)


def test_depth_built_from_aliases_is_refused():
    chain = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30))
    assert "nested too deeply" in refusal(f"a0: &a0 x\n{chain}")


@pytest.mark.parametrize(("leaf", "levels"), [("x", 12), ("x" * 50_000, 2)], ids=["many", "long"])
def test_alias_bomb_is_refused(leaf, levels):
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(levels))
    assert "with its aliases expanded; the limit is" in refusal(f"a0: &a0 {leaf}\n{bomb}")


def test_own_keys_win_over_merged_ones():
    data = document.parse("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", "a.yaml").data
    assert data["b"] == {"x": "1", "y": "3"}


def test_oversized_file_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("#" * (document.MAX_BYTES + 1))
    with pytest.raises(InputError, match="the limit is 256 KiB"):
        document.read(tmp_path / "a.yaml")


def test_file_in_a_legacy_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.yaml").write_bytes("a: 1\nb: Müller".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.yaml:2: .*save it as UTF-8"):
        document.read(tmp_path / "a.yaml")


@pytest.mark.parametrize("name", ["absent.yaml", ".", "x" * 5000], ids=["absent", "folder", "long"])
def test_what_cannot_be_read_is_an_input_error(tmp_path, name):
    with pytest.raises(InputError, match=r"cannot be read|not a regular file"):
        document.read(tmp_path / name)


def test_what_is_dumped_reads_back_the_same():
    texts = ["0012", "0089", "12", "NO", "true", "null", "", "19.90", "a: b", "é\n#", "2026-03-10"]
    data = {"texts": texts, "more": {"n": -3, "yes": True, "none": None}}
    text = document.dump(data, "two\nlines: \x00")
    assert typed(document.parse(text, "a.yaml").data, {}) == data


def test_failed_save_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        document.save(tmp_path / "taken", "a: 1")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
