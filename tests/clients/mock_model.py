"""A model on localhost that speaks the APIs of Anthropic, OpenAI and Google.

It answers "Done." to everything, except that it calls `remember` once when memrepo asks it to.
"""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
REQUEST_MARK = "memrepo asks:"
ANSWER = "Done."


def find_remember(tools: list[Json], namespace: str | None = None) -> Json | None:
    """How this host names the tool."""
    for tool in tools:
        if tool.get("name", "").endswith("remember"):
            return {"name": tool["name"]} | (
                {"namespace": namespace} if namespace else {}
            )
        inner = tool.get("functionDeclarations") or tool.get("tools") or []
        if found := find_remember(inner, tool.get("name")):
            return found
    return None


def anthropic(tool: Json | None, arguments: Json) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock"}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": ANSWER}
    if tool:
        block = {"type": "tool_use", "id": "toolu_1", "input": {}, **tool}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def openai(tool: Json | None, arguments: Json) -> Iterator[Json]:
    content = [{"type": "output_text", "text": ANSWER}]
    item: Json = {"type": "message", "role": "assistant", "content": content}
    if tool:
        call = {"call_id": "call_1", "arguments": json.dumps(arguments)}
        item = {"type": "function_call", **call, **tool}
    yield {"type": "response.created", "response": {"id": "resp_1"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "resp_1"}}


def google(tool: Json | None, arguments: Json) -> Iterator[Json]:
    part: Json = {"text": ANSWER}
    if tool:
        part = {"functionCall": {"name": tool["name"], "args": arguments}}
    content = {"role": "model", "parts": [part]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


APIS = {"/messages": anthropic, "/responses": openai, "GenerateContent": google}


class MockModel(ThreadingHTTPServer):
    def __init__(self, memory: Json) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.memory = memory
        self.requests: list[str] = []
        self.calls = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def tool_to_call(self, body: str) -> Json | None:
        self.requests.append(body)
        if self.calls or REQUEST_MARK not in body:
            return None
        tool = find_remember(json.loads(body).get("tools", []))
        self.calls += tool is not None
        return tool


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.split("?")[0]
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(self.server.tool_to_call(body), self.server.memory):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
