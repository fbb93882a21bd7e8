import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.team import SUBMIT, task, write


@pytest.fixture
def collector(team):
    team.plans((task("tax", "tax.py"), [write("tax.py", "PRIVATE = 1\n"), SUBMIT]))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                server.spans += resource.scope_spans[0].spans
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def paths(spans):
    by_id = {span.span_id: span for span in spans}
    assert len(by_id) == len(spans) and len({span.trace_id for span in spans}) == 1

    def path(span):
        return (*path(by_id[span.parent_span_id]), span.name) if span.parent_span_id else ()

    return sorted(map(path, spans))


async def test_a_live_trace_goes_on_after_a_resume_and_equals_the_export(
    team, collector, monkeypatch
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    await team.run("plan")
    await team.run("patch", "land")
    live, collector.spans = collector.spans, []
    executor = ("task tax", "invoke_agent executor")
    assert {
        ("invoke_agent planner", "chat openai/scripted"),
        (*executor, "chat openai/scripted"),
        (*executor, "execute_tool write_file"),
        ("task tax", "check patch"),
        ("task tax", "wait patch"),
        ("wait land",),
    } <= set(paths(live))
    assert "gen_ai.usage.input_tokens" in str(live)
    assert "PRIVATE" not in str(live) and "Improve the shop" not in str(live)

    team.cli("export", "--otlp", collector.url, "--content")
    assert {span.span_id for span in collector.spans} == {span.span_id for span in live}
    assert "PRIVATE" in str(collector.spans)


async def test_a_session_under_way_is_whole_and_a_refusal_is_an_error(team, collector):
    await team.run("plan")
    team.cli("export", "--otlp", collector.url)
    assert ("task tax", "wait patch") in paths(collector.spans)
    assert "took 0 of" in team.cli("export", "--otlp", f"{collector.url}/wrong", exits=2)
