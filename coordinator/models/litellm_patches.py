"""All that overrides LiteLLM's insides. A test says when an override is no longer needed."""

import importlib
import os
import ssl
import uuid
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.request import getproxies

import litellm
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

_AUTHORITIES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
FIRST_CALL_IMPORTS = "litellm.proxy.openai_files_endpoints.common_utils"


def import_ahead() -> None:
    """Every call needs it, and the first would wait a third of a second for it."""
    with suppress(ImportError):  # a later LiteLLM may have moved it
        importlib.import_module(FIRST_CALL_IMPORTS)


def trust_the_machines_authorities() -> None:
    """LiteLLM knows only the public ones, or else SSL_CERT_FILE's, and keeps its contexts."""
    for http2 in (False, True):
        with suppress(OSError):  # an SSL_CERT_FILE that is unusable is named by the first call
            if isinstance(context := get_ssl_configuration(http2=http2), ssl.SSLContext):
                context.load_default_certs()
                for file in filter(None, map(os.environ.get, _AUTHORITIES)):
                    with suppress(OSError):
                        context.load_verify_locations(file)


def use_socks_if_set() -> None:
    """LiteLLM's usual transport speaks HTTP to any proxy. Its other one, httpx, knows SOCKS."""
    proxies = getproxies()
    is_set = any(proxies.get(key, "").startswith("socks") for key in ("http", "https", "all"))
    litellm.disable_aiohttp_transport = is_set
    for name, value in os.environ.items() if is_set else ():
        if name.lower() == "no_proxy":  # httpx fails on a range of IPv6 addresses, or on [::1]
            hosts = (host.strip(" []") for host in value.split(","))
            os.environ[name] = ",".join(
                host for host in hosts if not ("::" in host and "/" in host)
            )
        elif name.lower().endswith("_proxy") and value.startswith("socks://"):  # GNOME's spelling
            os.environ[name] = value.replace("socks", "socks5h", 1)


class NoOpLiteLLMLogger(Logging):
    """LiteLLM prices each call several times and copies it for loggers, of which we have none.

    That is a third of a call's CPU time, and `no-log` and `disable_streaming_logging` leave it on.
    """

    def __init__(self, model: str, messages: list[dict[str, Any]]) -> None:
        super().__init__(
            model=model,
            messages=messages,  # counted if the provider reports no tokens
            stream=True,
            call_type="acompletion",
            start_time=datetime.now(),
            litellm_call_id=str(uuid.uuid4()),
            function_id="",
        )

    def _skip(self, *_: Any, **__: Any) -> None:
        return None

    pre_call = post_call = response_cost_calculator = _skip

    def claim_stream_success(self) -> bool:
        return False

    def custom_pricing_for(self, result: object) -> bool:
        return False
