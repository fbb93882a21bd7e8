"""Which Python tests a change can affect, by a record that the real runners made."""

import shutil

import pytest

from coordinator.checks.probes.python.check_probe.marks import SAVED_CODE
from coordinator.checks.selection.affected import unaffected
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.checks import PYTEST, PYTHON, Project

SHOP = {
    "pyproject.toml": "[project]\nversion = '1'\n[tool.pytest.ini_options]\npythonpath = ['.']\n",
    "shop/__init__.py": "from shop.rates import LIMIT\n",
    "shop/rates.py": """
LIMIT = 9
RATE = 7
HOOKS = []
class Coin:
    size = 3
def rate():
    return RATE * Coin.size
""",
    "shop/cart.py": """
import functools

def total(prices):
    '''Adds up.'''
    return sum(prices)

def _digits():
    return 2

@functools.cache
def digits():
    return _digits()

def rounded(price):
    return round(price, digits())

def stock():
    return 5

def names():
    return ['tea']

NAMES = names()

def first():
    return NAMES[0]

def in_child():
    return 4

class Cart:
    def room(self):
        return 1

    @classmethod
    def new(cls):
        '''Is empty.'''
        return cls()

class Bag(Cart):
    pass

def room():
    return Bag.new().room()
""",
    "shop/unused.py": "def nobody():\n    return 0\n",
    "tool.py": "from shop.cart import in_child\nprint(in_child() + 0)\n",
    "data/fee.txt": "6\n",
    "unread.csv": "1\n",
    "noxfile.py": "import nox\n",
    "shop/cart.pyi": "NAMES: list\n",
    "README.md": "A shop.\n",
    "ChangeLog": "None yet.\n",
    "tests/conftest.py": """
import pytest
from shop import cart

@pytest.fixture(scope='session')
def store():
    return cart.stock()

@pytest.fixture
def coin():
    return 1
""",
    "tests/test_cart.py": """
from shop import cart

def test_total():
    assert cart.total([1]) == 1
def test_round():
    assert cart.rounded(1) == 1
def test_cached():
    assert cart.rounded(2) == 2
def test_store(store): ...
def test_shared(store, coin): ...
def test_first():
    assert cart.first()
def test_room():
    assert cart.room()
""",
    "tests/test_far.py": """
import os, subprocess, sys
import shop
from shop.rates import rate

def helper():
    return 8
def test_rate():
    assert rate()
def test_limit():
    assert shop.LIMIT
def test_data():
    assert open('data/fee.txt').read()
def test_listing():
    assert os.listdir('data')
def test_child():
    assert subprocess.check_output([sys.executable, 'tool.py'])
""",
}
FAR = "child data limit listing rate"
CHANGES = {
    ("shop/cart.py", "sum(prices)", "sum(prices, 0)"): "total",
    ("shop/cart.py", "Adds up.", "Adds them up."): "",
    ("shop/cart.py", "return 2", "return 3"): "cached round",
    ("shop/cart.py", "return 5", "return 6"): "shared store",
    ("shop/cart.py", "'tea'", "'ale'"): "cached child first room round",
    ("shop/cart.py", "return 4", "return 44"): "child",
    ("shop/rates.py", "size = 3", "size = 4"): "rate",
    ("shop/cart.py", "    pass", "    def room(self):\n        return 2"): "room",
    ("shop/rates.py", "LIMIT", "import nowhere\nLIMIT"): "rate",
    ("shop/cart.py", "NAMES = ", "print(1)\nNAMES = "): "all",
    ("shop/cart.py", "NAMES = ", "NAMES ("): "all",
    ("shop/rates.py", "RATE = 7", "RATE = 8"): "rate",
    ("shop/rates.py", "LIMIT = 9", "LIMIT = 8"): "limit rate",
    ("shop/rates.py", "HOOKS = []", "HOOKS = [1]"): "all",
    ("shop/unused.py", "0", "1"): "",
    ("shop/new.py", "", "def new(): ...\n"): "",
    ("tool.py", "+ 0", "+ 1"): "child",
    ("data/fee.txt", "6", "7"): "data",
    ("data/new.txt", "", "1"): "listing",
    ("unread.csv", "1", "2"): "all",
    ("shop/cart.pyi", "list", "list[str]"): "",
    ("README.md", "shop", "store"): "",
    ("ChangeLog", "None", "Some"): "",
    ("pyproject.toml", "['.']", "['.', 'src']"): "all",
    ("pyproject.toml", "'1'", "'2'"): "",
    ("pyproject.toml", "[tool.", "[tool.ruff]\nline-length = 9\n[tool."): "",
    ("pyproject.toml", "[tool.", "[tool"): "all",
    ("noxfile.py", "nox", "nox, os"): "",
    ("shop/cart.py", "Is empty.", "Holds nothing."): "",
    ("tests/conftest.py", "return 1", "return 2"): "shared",
    ("tests/conftest.py", "@pytest.fixture\n", "@pytest.fixture(autouse=True)\n"): "all",
    ("tests/test_far.py", "assert rate()", "assert rate() == 7"): "rate",
    ("tests/test_far.py", "return 8", "return 9"): FAR,
}


@pytest.mark.parametrize("options", ["", "-n 2"])
async def test_a_change_affects_the_tests_that_could_see_it(recorded, options):
    await recorded.run(SHOP, f"{PYTEST} {options}")
    found = {change: recorded.affected(*change) for change in CHANGES}
    assert [each for each in found.items() if each not in CHANGES.items()] == []

    recorded.affected("tests/test_far.py", "def test_rate", "def test_new(): ...\ndef test_rate")
    assert await recorded.run_affected() == (0, "new")
    recorded.affected("README.md", "shop", "store")
    assert await recorded.run_affected() == (0, "")


async def test_a_class_that_is_looked_up_by_name_affects_those_who_make_or_read_it(recorded):
    styles = """
import functools
class Counted(type):
    def __call__(cls):
        cls.used = True
        return super().__call__()
class Style(metaclass=Counted):
    def __init__(self): ...
    def draw(self):
        return self.ink
    @classmethod
    def sample(cls):
        return cls.ink
class Bold(Style):
    ink = 'black'
    label = 'B'
class Bolder(Bold): ...
class Faint(Style):
    ink = 'grey'
class Never:
    ink = 'none'
TABLE = {'b': 'Bold', 'bb': 'Bolder', 'f': 'Faint', 'n': 'Never'}
def find(key):
    return globals()[TABLE[key]]
@functools.cache
def shared(key):
    return find(key)()
"""
    tests = """
from styles import find, shared
def test_bold():
    assert find('b')().draw()
def test_bolder():
    assert find('bb')().draw()
def test_faint():
    assert shared('f').draw()
def test_kept():
    assert shared('f').draw()
def test_label():
    assert find('b').label
def test_sample():
    assert find('f').sample()
def test_none(): ...
"""
    await recorded.run({"styles.py": styles, "test_all.py": tests}, PYTEST)

    assert recorded.affected("styles.py", "'black'", "'blue'") == "bold bolder"
    assert recorded.affected("styles.py", "'B'", "'b'") == "bold bolder label"
    assert recorded.affected("styles.py", "'grey'", "'red'") == "faint kept sample"
    assert recorded.affected("styles.py", "'none'", "'no'") == "bold bolder faint kept label sample"


async def test_a_class_in_a_table_is_followed_to_kept_instances_heirs_and_readers(recorded):
    stores = """
PORT = 80
class Store:
    scheme = 'file'
    def __init__(self): ...
    def size(self):
        return self.room
class Remote(Store): ...
class Disk(Store):
    room = 1
    port = PORT
    address = f':{port}'
    safe = True
    title = 'A disk'
class Cloud(Remote): ...
TABLE = {'d': 'Disk', 'c': 'Cloud'}
def find(key):
    return globals()[TABLE[key]]
class Pool:
    _cache = {}
    def get(self, key):
        if key not in self._cache:
            self._cache[key] = find(key)()
        return self._cache[key]
"""
    menu = "from stores import find\nTITLES = [find(key).title for key in 'd']\n"
    tests = """
import menu
from stores import Pool, find
def test_first():
    assert Pool().get('d').size() and find('c')()
def test_kept():
    assert Pool().get('d').size()
def test_heir():
    class Mine(find('d')): ...
    assert Mine().size()
def test_address():
    assert find('d').address
def test_scheme():
    assert find('d').scheme
def test_safe():
    assert getattr(find('d'), 'safe', False)
def test_title():
    assert menu.TITLES
def test_base():
    assert find('c').__base__.__name__.startswith('Rem')
"""
    await recorded.run({"stores.py": stores, "menu.py": menu, "test_all.py": tests}, PYTEST)

    changes = {
        ("room = 1", "room = 0"): "first heir kept",
        ("80", "81"): "address first heir kept",
        ("'file'", "''"): "first heir kept scheme",
        ("True", "False"): "first heir kept safe",
        ("A disk", "Disk drive"): "first heir kept title",
        ("Cloud(Remote)", "Cloud(Store)"): "address base first heir kept safe scheme title",
    }
    assert {change: recorded.affected("stores.py", *change) for change in changes} == changes


async def test_an_old_name_of_a_class_needs_no_reader(recorded):
    code = "class Pen:\n    ink = 1\n    def __init__(self): ...\nQuill = Pen\nOTHER = Pen\n"
    tests = """
import pens
def test_old():
    assert vars(pens)['Qu' + 'ill']().ink
def test_none(): ...
"""
    await recorded.run({"pens.py": code, "test_all.py": tests}, PYTEST)

    assert recorded.affected("pens.py", "ink = 1", "ink = 0") == "old"
    assert recorded.affected("pens.py", "OTHER = Pen", "OTHER = int") == "all"


async def test_a_special_method_that_caches_affects_its_callers_and_not_its_whole_class(recorded):
    code = """
import functools
def fee():
    return 6
class Lazy:
    _cache = {}
    def __getitem__(self, key):
        if key not in self._cache:
            self._cache[key] = fee()
        return self._cache[key]
    def label(self):
        return 'lazy'
class Wrapped:
    @functools.cache
    def __call__(self):
        return fee()
ONE = Wrapped()
"""
    tests = """
from fees import ONE, Lazy
def test_first():
    assert Lazy()['a'] and ONE()
def test_kept():
    assert Lazy()['a']
def test_label():
    assert Lazy().label()
def test_wrapped():
    assert ONE()
"""
    await recorded.run({"fees.py": code, "test_all.py": tests}, PYTEST)
    assert recorded.affected("fees.py", "6", "0") == "first kept wrapped"


async def test_recording_a_class_runs_none_of_its_metaclass(recorded):
    watched = """
READ = []
class Watching(type):
    def __getattribute__(cls, name):
        READ.append(name)
        return super().__getattribute__(name)
class Watched(metaclass=Watching):
    def __init__(self): ...
"""
    tests = """
from watched import READ, Watched
def test_unread():
    READ.clear()
    Watched()
    assert not READ
"""
    await recorded.run({"watched.py": watched, "test_all.py": tests}, PYTEST)


async def test_rewritten_code_serves_another_worktree_until_its_source_changes(recorded, tmp_path):
    tests = """
import fee
def test_fee():
    assert fee.fee() == 6 and fee.fee.__code__.co_filename == fee.__file__
"""
    files = {"fee.py": "def fee():\n    return 6\n", "test_all.py": tests}
    await recorded.run(files, PYTEST)
    other = type(recorded)(Project(tmp_path / "other"))
    saved = other.project.spec.scratch / SAVED_CODE
    shutil.copytree(recorded.project.spec.scratch / SAVED_CODE, saved)

    await other.run(files, PYTEST)
    assert len(list(saved.iterdir())) == 1
    assert other.touched.keys() == recorded.touched.keys()
    assert other.affected("fee.py", "6", "7") == "fee"
    assert (await other.project.check({}, PYTEST, touched={}))[0].exit_code == 1


async def test_a_changed_import_reaches_only_those_who_take_the_name_from_that_module(recorded):
    takes = "from {} import SIZE\ndef test_{}():\n    assert SIZE\n".format
    files = {
        "old.py": "SIZE = 1\n",
        "new.py": "SIZE = 2\n",
        "lender.py": "from old import SIZE\n",
        "starred.py": "from old import SIZE\n",
        "package.py": "from starred import *\n",
        "test_direct.py": takes("old", "direct"),
        "test_lent.py": takes("lender", "lent"),
        "test_star.py": takes("package", "star"),
    }
    await recorded.run(files, PYTEST)

    assert recorded.affected("test_direct.py", "old", "new") == "direct"
    assert recorded.affected("lender.py", "old", "new") == "lent"
    assert "star" in recorded.affected("starred.py", "old", "new").split()


async def test_a_name_that_several_modules_define_is_followed_from_the_changed_one(recorded):
    takes = "from shop.{} import SIZE\ndef test_{}():\n    assert SIZE\n".format
    modules = {
        "base": "SIZE = 1\n",
        "grown": "from .base import SIZE\nSIZE = SIZE + 2\n",
        "apart": "SIZE = 3\n",
        "lent": "from shop.grown import SIZE\n",
        "starred": "from .lent import *\n",
    }
    files = {f"shop/{name}.py": text for name, text in modules.items()}
    files |= {f"test_{name}.py": takes(name, name) for name in modules}
    await recorded.run(files, PYTEST)

    assert recorded.affected("shop/base.py", "1", "0") == "base grown lent starred"
    assert recorded.affected("shop/grown.py", "2", "0") == "grown lent starred"
    assert recorded.affected("shop/apart.py", "3", "0") == "apart starred"
    assert recorded.affected("shop/apart.py", "3", "0", seconds=0) == "all"


async def test_a_child_that_no_probe_can_follow_may_depend_on_anything(recorded):
    tests = """
import subprocess, sys
def test_bare():
    subprocess.run([sys.executable, '-c', ''], env={'A': 'b'})
def test_cat():
    subprocess.run(['cat', 'data/fee.txt'])
def test_plain():
    import shop.cart
    open('data/fee.txt')
"""
    files = {path: text for path, text in SHOP.items() if not path.startswith("tests/")}
    await recorded.run(files | {"test_all.py": tests}, PYTEST)

    assert recorded.affected("shop/cart.py", "return 4", "return 44") == "bare"
    assert recorded.affected("data/fee.txt", "6", "7") == "bare cat plain"


async def test_recording_goes_past_a_fake_file_system(recorded):
    """As pyfakefs does it: the functions are replaced in every module that holds them."""
    tests = """
import os, sys
def test_fake(monkeypatch):
    real = os.open
    for module in list(sys.modules.values()):
        if getattr(module, '__dict__', {}).get('open') is real and module.__name__ != 'posix':
            monkeypatch.setattr(module, 'open', None)
    import fee
    assert fee.fee()
"""
    await recorded.run({"fee.py": "def fee():\n    return 6\n", "test_all.py": tests}, PYTEST)
    assert recorded.affected("fee.py", "6", "7") == "fake"


async def test_the_probes_are_left_out_of_the_projects_own_coverage(recorded):
    data = """
import check_probe
class CoverageData:
    def measured_files(self):
        return {check_probe.__file__, 'fee.py'}
"""
    tests = """
from coverage.sqldata import CoverageData
def test_floor():
    assert CoverageData().measured_files() == {'fee.py'}
"""
    stand_in = {"coverage/__init__.py": "", "coverage/sqldata.py": data}
    await recorded.run(stand_in | {"test_all.py": tests}, PYTEST)


async def test_unittest_gives_a_classs_set_up_to_all_of_its_tests(recorded):
    tests = """
import unittest
from shop import cart
class Tests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cart.stock()
    def test_none(self): ...
    def test_total(self):
        cart.total([])
"""
    files = {path: text for path, text in SHOP.items() if path.startswith("shop/")}
    await recorded.run(files | {"test_all.py": tests}, f"{PYTHON} -m unittest")

    assert recorded.affected("shop/cart.py", "return 5", "return 6") == "none total"
    assert recorded.affected("shop/cart.py", "sum(prices)", "sum(prices, 0)") == "total"
    assert await recorded.run_affected() == (0, "total")


def test_a_recorded_tree_that_git_has_pruned_rules_out_no_test(repo):
    new, repository = repo.commit({"tax.py": "def fee(): ...\n"}), Repository(locate(repo.path))
    repo.write({"tax.py": "def fee(): ...\ndef rate(): ...\n"})
    repo.git("add", "tax.py")
    old = repo.git("write-tree")
    repo.git("reset", "-q", "--hard")
    assert repository.changed(old, new) == ["tax.py"] and repository.files(old)
    repo.git("prune")

    with pytest.raises(GitError):
        unaffected(repository, {}, ["test_tax.py::test_rate"], [old], new, 5)
