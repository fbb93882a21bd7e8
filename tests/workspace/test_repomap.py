from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from coordinator.workspace.repomap import RepoMap
from coordinator.workspace.repomap import map as repomap
from coordinator.workspace.repomap.index import FILE_NAME
from coordinator.workspace.repomap.symbols import symbols_in
from tests.support.files import open_repository
from tests.support.repo import Repo

SHOP = {
    "README.md": "Shop\n",
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    "shop/mail.py": "def send_receipt(to):\n    pass\n",
    "shop/rates.rb": "# Value added tax, by country\n",
    "web/views/pay.py": "def pay():\n    Cart()\n",
    **{f"shop/part{n}.py": f"def helper_{n}():\n    pass\n" for n in range(30)},
}


@pytest.fixture
def ctx(tmp_path):
    return Repo.create(tmp_path / "shop", SHOP)


@pytest.fixture
def render(ctx, tmp_path):
    """Each call has a map of its own, as another process would, over one cache."""

    def render(query="", focus=(), tokens=1000):
        mapper = RepoMap(open_repository(ctx), tmp_path / "cache")
        return mapper.render(ctx.head, query=query, focus=focus, tokens=tokens)

    return render


@pytest.fixture
def parsed(monkeypatch):
    sources, parse = [], repomap.Entry.parse
    monkeypatch.setattr(repomap.Entry, "parse", lambda k, s: sources.append(s) or parse(k, s))
    return sources


def paths(text):
    return [row.partition(":")[0] for row in text.splitlines()[1:]]


@pytest.mark.parametrize(
    ("suffix", "source", "names"),
    [
        ("py", "N = 1\n@x\nclass A:\n  n = 2\n  async def f(self): ...", "N A A.f"),
        ("js", "class A { f() {} }\nexport const g = () => 1\nexports.h = () => 2", "A A.f g h"),
        ("ts", "interface I {}\ntype T = 1\nenum E {}\nexport class A { f() {} }", "I T E A A.f"),
        ("tsx", "export function App() { return <p>hi</p> }", "App"),
        ("go", "package p\ntype T struct{}\nfunc (t T) M() {}\nfunc F() {}", "T M F"),
        ("rs", "struct S<T>(T);\nimpl<T> S<T> { fn f() {} }\ntrait R { fn g(); }", "S S S.f R R.g"),
        ("java", "class A { void f() {} enum E {} }\nrecord R() {}", "A A.f A.E R"),
        ("py", "def fine(): pass\n\nx = ((( \xff", "fine"),
    ],
)
def test_definitions_are_found_in_each_language(suffix, source, names):
    assert [s.name for s in symbols_in(source.encode("latin-1"), suffix)] == names.split()


def test_a_small_repository_is_mapped_whole(render):
    text = render()

    assert sorted(paths(text)) == sorted(SHOP)
    assert "shop/cart.py: Cart:1 Cart.total:2\n" in text


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Stop sending receipts twice", "shop/mail.py"),
        ("Taxes differ by country", "shop/rates.rb"),
        ("Send receipts, and say so in README.md.", "README.md"),
        ('totals" OR NEAR(* used: -^ \ud800 größe 合計', "shop/cart.py"),
    ],
)
def test_the_querys_words_decide_what_comes_first(render, query, first):
    assert paths(render(query))[0] == first


def test_a_name_written_as_code_leads_to_its_definition(render):
    assert paths(render("Mail the total"))[0] == "shop/mail.py"
    assert paths(render("Mail the total()"))[0] == "shop/cart.py"


def test_the_focus_comes_first_and_then_what_uses_it(render):
    assert paths(render(focus=["**/cart.*"]))[:2] == ["shop/cart.py", "web/views/pay.py"]


def test_a_malformed_focus_still_gives_a_map(render):
    assert render(focus=["[z-a]"]) == render(focus=["a\\"]) == render()


@pytest.mark.parametrize("tokens", [0, 10, 100])
def test_the_map_keeps_to_its_allowance(render, tokens):
    assert len(render("receipt", tokens=tokens)) <= 3 * tokens


def test_a_cut_map_says_what_else_there_is(render):
    assert "Not all of the 35 files" in (text := render(tokens=150)) and "shop/ (33 files)" in text


def test_only_a_changed_blob_is_parsed_again(render, ctx, parsed):
    render()
    parsed.clear()
    ctx.commit({"shop/mail.py": "def post(): ...\n", "moved.py": SHOP["shop/cart.py"]})
    text = render("send_receipt")

    assert parsed == [b"def post(): ...\n"]
    assert "send_receipt" not in text and "moved.py: Cart:1" in text


def test_when_time_runs_out_the_likeliest_are_parsed_and_the_next_map_goes_on(render, monkeypatch):
    monkeypatch.setattr(repomap, "monotonic", count(step=repomap.PARSING_SECONDS / 24).__next__)
    first = render("views")

    assert "pay.py: pay:1" in first and first.count(".py: ") < 33
    assert render("views").count(".py: ") == 33


def test_maps_made_at_once_agree(render):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(render, ["receipt"] * 6)) == {render("receipt")}


def test_a_damaged_cache_is_started_afresh(render, tmp_path, parsed):
    whole = render()
    (tmp_path / "cache" / FILE_NAME).write_text("not a database" * 100)

    assert render() == render() == whole
    parsed.clear()
    assert render() == whole and not parsed
