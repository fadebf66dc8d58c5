"""Definitions and fingerprints, in every language that is parsed."""

from pathlib import Path

import pytest

from memwell_daemon.code.syntax.fingerprints import outline

# Each has a method `Cart.total` that returns 41, and a `tax` that holds 7.
SOURCES = {
    "a.py": "tax = 7\n\nclass Cart:\n    @cached\n    def total(self):\n        return 41\n",
    "a.js": "export const tax = () => 7;\nexport default class Cart { total() { return 41; } }\n",
    "a.ts": "function tax(): number { return 7 }\nclass Cart<T> { total(): number { return 41 } }",
    "a.tsx": "const tax = () => <b>{7}</b>;\nclass Cart { total = () => { return 41; } }\n",
    "a.rs": "const tax: u8 = 7;\nimpl<T> Sum for Cart<T> {\n #[inline]\n fn total() -> u8 { 41 } }",
    "a.go": "package a\nconst tax = 7\nfunc (c *Cart[T]) total() int { return 41 }\n",
    "a.java": "class Cart { int tax = 7; @Override int total() { return 41; } }\n",
    "a.kt": "val tax = 7\nclass Cart {\n  fun total(): Int {\n    return 41\n  }\n}\n",
    "a.swift": "let tax = 7\nextension Cart {\n  func total() -> Int { return 41 }\n}\n",
    "a.svelte": "<script>\nlet tax = 7;\nclass Cart { total() { return 41 } }\n</script>\n<p>x</p>",
}


def of(path, text):
    return outline(path, text.encode())


@pytest.mark.parametrize("path", SOURCES)
def test_an_edit_changes_its_own_definition_alone(path):
    text = SOURCES[path]
    before = of(path, text)
    own, other = of(path, text.replace("41", "42")), of(path, text.replace("7", "8"))
    assert own.symbols["Cart.total"] != before.symbols["Cart.total"]
    assert other.symbols["Cart.total"] == before.symbols["Cart.total"]
    [tax] = [name for name in before.symbols if name.endswith("tax")]
    assert own.symbols[tax] == before.symbols[tax] != other.symbols[tax]
    assert len({before.whole, own.whole, other.whole}) == 3


@pytest.mark.parametrize("path", SOURCES)
def test_a_renamed_definition_keeps_its_fingerprint(path):
    renamed = of(path, SOURCES[path].replace("total", "sum"))
    assert renamed.symbols["Cart.sum"] == of(path, SOURCES[path]).symbols["Cart.total"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "a.py",
            "def f(a,b):\n  '''Old.'''\n  return a+b, 'it\\'s', 0XFF",
            'def f(\n    a,\n    b,\n):\n    """New."""\n    # why\n'
            '    return (\n        (a + b),\n        "it\'s",\n        0xff,\n    )\n',
        ),
        (
            "a.ts",
            "type T = 'a'|'b'\nconst f = x => ({a:1,b:[1,2]})",
            'type T =\n  | "a"\n  | "b";\n// why\nconst f = (x) => ({\n  a: 1,\n  b: [1, 2,],\n});',
        ),
        (
            "a.tsx",
            "const f = () => <p a='1'>one two</p>",
            'const f = () => (\n  <p a="1">\n    one\n    two\n  </p>\n);',
        ),
        ("a.js", "const f = `${a.join(',')} b`", 'const f = `${a.join(\n  ",",\n)} b`;'),
        ("a.py", "for a in b: f'{c[\"d\"]}'", "for (\n  a\n) in b:\n  f\"{c['d']}\""),
        ("a.rs", "fn f(a:u8)->u8{a+1}", "/// Adds.\nfn f(\n    a: u8,\n) -> u8 {\n    a + 1\n}\n"),
        ("a.go", "package a\nfunc f(){a();b()}", "package a\n\nfunc f() {\n\ta()\n\tb()\n}\n"),
        ("a.json", '{"a":[1,2]}', '{\n  "a": [\n    1,\n    2\n  ]\n}\n'),
    ],
)
def test_reformatting_changes_nothing(path, before, after):
    assert of(path, before) == of(path, after)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "x = (a,)", "x = (a)"),
        ("a.py", "x = 'a b'", "x = 'a  b'"),
        ("a.py", "x = '{a}'", "x = f'{a}'"),
        ("a.py", "x = f", "x = f()"),
        ("a.js", "x = `a ${b}`", "x = `a  ${b}`"),
        ("a.rs", "fn f() { a() }", "fn f() { a(); }"),
        ("a.swift", "let x = a == b", "let x = a != b"),
        ("a.kt", "val x = a?.b", "val x = a.b"),
        ("a.svelte", "<script>let a</script><p>{a}</p>", "<script>let a</script><p>{b}</p>"),
    ],
)
def test_a_change_that_looks_like_layout_counts(path, before, after):
    assert of(path, before).whole != of(path, after).whole


def test_real_formatter_leaves_real_code_alike(box):
    import memwell.relay

    original = Path(memwell.relay.__file__).read_bytes()
    copy = box.folder / "relay.py"
    copy.write_bytes(original)
    style = ["--line-length", "50", "--config", "format.quote-style='single'"]
    assert box.run("ruff", "format", "--no-cache", *style, copy).returncode == 0
    assert copy.read_bytes() != original
    assert outline("a.py", copy.read_bytes()) == outline("a.py", original)


def test_broken_and_deep_code_still_has_an_outline():
    assert "good" in of("a.py", "def good():\n    pass\n\ndef bad(:\n").symbols
    assert "x" in of("a.js", "const x = " + "[" * 5000 + "]" * 5000).symbols
