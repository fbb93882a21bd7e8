import pytest

from coordinator.domain.patches.diff import Line
from coordinator.tui.widgets.diff.highlight import syntax


@pytest.mark.parametrize(
    "above",
    [
        ["    The end of a docstring", '    """'],
        ['    The end of a docstring."""'],
        ["def tax():", '    """', "    A whole docstring.", '    """'],
        ["# A licence", "", '"""', "A module.", '"""'],
        ['    query = f"""', "    select 1", '    """'],
        ["    run(", '        """', "        select 1", '        """', "    )"],
    ],
)
def test_code_after_a_docstring_is_not_coloured_as_a_string(above):
    lines = [Line(" ", n, n, text) for n, text in enumerate([*above, "    return rate"], 10)]
    assert syntax("tax.py", lines, 0)[len(above)] == [(4, 10, "keyword")]
