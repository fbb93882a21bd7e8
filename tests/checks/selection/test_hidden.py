"""Ways in which a Python test depends on code or data that it is not seen to run or read."""

from tests.support.checks import PYTEST

SHOP = {
    "pyproject.toml": "[project]\nversion = '1'\n[tool.pytest.ini_options]\npythonpath = ['.']\n",
    "shop/__init__.py": "",
    "shop/limits.py": "MOST = 9\nLEAST = 1\n",
    "shop/nothing.py": "",
    "shop/wiring.py": "import shop.nothing\nfrom shop.cart import spare\n",
    "shop/plugins/__init__.py": "from shop.plugins import card\n",
    "shop/plugins/card.py": "from shop.kinds import register\n@register\nclass Card: ...\n",
    "shop/kinds.py": """
KINDS = []
def register(kind):
    KINDS.append(kind)
class Kind: ...
def kinds():
    return KINDS + Kind.__subclasses__()
""",
    "shop/cart.py": """
import jinja2
from shop.limits import MOST

PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader('pages'))
_read = {}

def page(name):
    return PAGES.get_template(name).render()

def _text(name):
    return open(name).read()

def fee():
    if 'fee' not in _read:
        _read['fee'] = _text('fee.txt')
    return _read['fee']

def size(unit=_text('unit.txt')):
    return unit

def most():
    return MOST

def spare(): ...
""",
    "fee.txt": "6",
    "unit.txt": "kg",
    "pages/base.html": "Shop",
    "pages/home.html": "{% extends 'base.html' %}",
    "pages/till.html": "{% extends 'base.html' %} ",
    "tests/test_cart.py": """
from shop import cart
def test_most():
    assert cart.most()
def test_fee():
    assert cart.fee()
def test_again():
    assert cart.fee()
def test_home():
    assert cart.page('home.html')
def test_till():
    assert cart.page('till.html')
def test_size():
    assert cart.size()
""",
    "tests/test_far.py": """
import subprocess, sys
import shop.plugins, shop.wiring
from shop.kinds import kinds
def test_kinds():
    assert kinds()
def test_version():
    assert open('pyproject.toml').read()
def test_child():
    subprocess.check_call([sys.executable, '-c', 'import shop.limits; shop.limits.MOST + 1'])
""",
}
NEW_KIND = "from shop.kinds import register\n@register\ndef cash(): ...\n"
CHANGES = {
    ("fee.txt", "6", "7"): "again fee",
    ("unit.txt", "kg", "g"): "home size till",
    ("pages/base.html", "Shop", "Store"): "home till",
    ("pages/till.html", " ", "  "): "till",
    ("pyproject.toml", "'1'", "'2'"): "version",
    ("shop/limits.py", "9", "8"): "child most",
    ("shop/kinds.py", "def kinds", "@register\nclass Cash: ...\ndef kinds"): "all",
    ("shop/kinds.py", "def kinds", "class Cash(Kind): ...\ndef kinds"): "all",
    ("shop/plugins/cash.py", "", NEW_KIND): "all",
    ("shop/plugins/__init__.py", "from shop.plugins import card", ""): "all",
    # One test is enough to see that these no longer load.
    ("shop/wiring.py", "import", "import nowhere\nimport"): "kinds",
    ("shop/cart.py", "def spare(): ...", ""): "kinds",
    ("shop/nothing.py", "", None): "kinds",
}


async def test_a_change_reaches_tests_through_caches_registries_and_imports(recorded):
    await recorded.run(SHOP, PYTEST)
    found = {change: recorded.affected(*change) for change in CHANGES}
    assert [each for each in found.items() if each not in CHANGES.items()] == []


async def test_a_docstring_affects_those_who_read_docstrings(recorded):
    code = """
"Usage: tool"
class Refusal(Exception):
    "No way."
    def __str__(self):
        return self.__doc__
def usage():
    return __doc__
def six():
    '''
    >>> six()
    6
    '''
    return 2 * 3
"""
    tests = """
import doctest, tool
def test_usage():
    assert tool.usage()
def test_message():
    assert str(tool.Refusal())
def test_examples():
    assert not doctest.testmod(tool).failed
def test_six():
    assert tool.six()
"""
    await recorded.run({"tool.py": code, "test_all.py": tests}, PYTEST)

    assert recorded.affected("tool.py", "Usage", "Use") == "examples message usage"
    assert recorded.affected("tool.py", "No way", "No") == "examples message"
    assert recorded.affected("tool.py", "6", "7") == "examples message"


async def test_what_a_function_keeps_affects_its_later_callers_and_other_readers(recorded):
    code = """
def load():
    return 6
class Named:
    kept = None
    def get(self):
        Named.kept = Named.kept or load()
        return Named.kept
class Typed:
    kept = None
    def read(self):
        type(self).kept = self.kept or load()
        return self.kept
TABLE = {}
def filled():
    if not TABLE:
        TABLE.update(a=load())
    return TABLE
class Lazy(dict):
    def __missing__(self, key):
        LAZY[key] = load()
        return LAZY[key]
LAZY = Lazy()
"""
    kinds = """
NAMES = []
def register(kind):
    NAMES.append(kind.__name__)
def names():
    return NAMES
"""
    tests = """
import card, kinds
from kept import LAZY, Named, Typed, filled
def test_first():
    assert Named().get() and Typed().read() and filled() and LAZY[1]
def test_named():
    assert Named().get()
def test_typed():
    assert Typed().read()
def test_filled():
    assert filled()
def test_lazy():
    assert LAZY[1]
def test_names():
    assert kinds.names()
"""
    card = "from kinds import register\n@register\ndef card(): ...\n"
    files = {"kept.py": code, "kinds.py": kinds, "card.py": card, "test_all.py": tests}
    await recorded.run(files, PYTEST)

    assert recorded.affected("kept.py", "6", "0") == "filled first lazy named typed"
    assert recorded.affected("kinds.py", "__name__", "__name__.upper()") == "names"


async def test_a_change_reaches_tests_by_dispatch_a_property_an_export_or_a_builtin(recorded):
    code = """
import functools
__all__ = ['show', 'square']
@functools.singledispatch
def show(value):
    return 'any'
@show.register
def _(value: int):
    return 'whole'
def square():
    return pow(2, 2)
class Settings:
    @property
    def wait(self):
        return 6
settings = Settings()
"""
    user = "from core import *\nfrom core import settings\nwait = settings.wait\n"
    tests = """
import core, user
def test_float():
    assert core.show(1.0) == 'any'
def test_int():
    assert core.show(1)
def test_square():
    assert user.square()
def test_wait():
    assert user.wait
"""
    await recorded.run({"core.py": code, "user.py": user, "test_all.py": tests}, PYTEST)

    overload = "@show.register\ndef _(value: float): ...\ndef square"
    changes = {
        ("'whole'", "'int'"): "int",
        ("value: int", "value: float"): "all",
        ("def square", overload): "all",
        ("6", "0"): "wait",
        (", 'square'", ""): "square",
        ("import functools", "import functools\nfrom math import pow"): "square",
    }
    assert {change: recorded.affected("core.py", *change) for change in changes} == changes


async def test_the_field_under_which_a_class_is_registered_affects_the_registrys_readers(recorded):
    code = """
FORMATS = {}
class Format:
    def __init_subclass__(cls):
        FORMATS[cls.name] = cls
class Csv(Format):
    name = 'csv'
    comma = ','
def default():
    return Csv
def names():
    return list(FORMATS)
"""
    tests = """
import formats
def test_default():
    assert formats.default()
def test_names():
    assert formats.names() == ['csv']
"""
    await recorded.run({"formats.py": code, "test_all.py": tests}, PYTEST)

    assert recorded.affected("formats.py", "'csv'", "'CSV'") == "default names"
    assert recorded.affected("formats.py", "','", "';'") == "default"
