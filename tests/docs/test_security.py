"""docs/security.md lists every place that starts a program outside the sandbox."""

import ast
import re

from tests.docs.pages import DOCS, ROOT, rows

SOURCE = ROOT / "coordinator"
RAW = re.compile(
    r"(subprocess\.)?(Popen|check_call|check_output|get(status)?output)|subprocess\.(run|call)"
    r"|os\.(system|popen|fork|(posix_)?spawn\w*|exec\w+)|.*subprocess_(exec|shell)|pty\.spawn"
    r"|webbrowser\..*|(typer|click)\.(launch|edit)|stdio_client"
)


def calling(pattern):
    """Not the sandbox itself, or the scripts that run inside it."""
    return {
        str(file.relative_to(SOURCE))
        for file in SOURCE.rglob("*.py")
        if {"sandbox", "probes", "scripts"}.isdisjoint(file.relative_to(SOURCE).parts)
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and pattern.fullmatch(ast.unparse(node.func))
    }


def test_only_three_files_start_a_process_themselves():
    assert calling(RAW) == {
        "workspace/programs.py",
        "agents/mcp_servers.py",
        "agents/prompts.py",
    }


def test_the_page_links_to_each_file_that_starts_a_program():
    cells = (row["Program"] for row in rows(DOCS / "security.md", "Program"))
    links = {node.attrs["href"] for cell in cells for node in cell.walk() if node.type == "link"}

    starting = calling(RAW) | calling(re.compile(r"programs\.(run|start)"))
    assert {link.removeprefix("../coordinator/") for link in links} == starting - {
        "workspace/programs.py"
    }
