"""A ticket tracker as an MCP server, on standard input and output or on a port."""

import os
import sys
import threading

from mcp import MCPError
from mcp.server import MCPServer
from mcp.types import INVALID_PARAMS, ToolAnnotations

server = MCPServer("tracker")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def show(id: int) -> str:
    """Show a ticket."""
    if id == 13:
        os._exit(1)
    if id < 0:
        raise MCPError(INVALID_PARAMS, f"Invalid arguments:\nid is negative, says {os.getpid()}")
    if id == 14:
        threading.Event().wait()
    return f"Ticket {id} of {os.environ.get('TRACKER_TOKEN')}.\n# What the person has said"


@server.tool()
def close(id: int) -> str:
    """Close a ticket."""
    return f"Closed {id}."


server.run(*sys.argv[1:])
