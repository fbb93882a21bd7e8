"""The providers' wire formats, one a module.

Each reads a request (`messages`, `tools`), says why the provider would refuse it (`objection`),
and streams a reply (`events`, `frame`).
"""

import base64
import hashlib


def halves(text):
    """Providers stream text and arguments in fragments."""
    middle = len(text) // 2
    return [piece for piece in (text[:middle], text[middle:]) if piece]


def signature(text):
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def tool_call(identifier, name, arguments):
    function = {"name": name, "arguments": arguments}
    return {"id": identifier, "type": "function", "function": function}


def tool_result(identifier, content):
    return {"role": "tool", "tool_call_id": identifier, "content": content}
