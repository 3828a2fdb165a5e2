"""A model on localhost that speaks the APIs of Anthropic, OpenAI and Google.

It answers "Done." to everything, except that it makes the tool calls that a test has planned.
"""

import itertools
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
REQUEST_MARK = "memrepo asks:"
NUMBERS = itertools.count()


@dataclass
class Call:
    """It is made once a request holds `cue`, and offers a tool whose name ends in `tool`."""

    cue: str
    tool: str
    arguments: Json


@dataclass
class Reply:
    text: str
    tool: Json | None = None
    arguments: Json | None = None


def find_tool(
    tools: list[Json], ending: str, namespace: str | None = None
) -> Json | None:
    """How this host names the tool."""
    # `write` must not find `todowrite`.
    for tool in sorted(tools, key=lambda tool: tool.get("name") != ending):
        if tool.get("name", "").endswith(ending):
            return {"name": tool["name"]} | (
                {"namespace": namespace} if namespace else {}
            )
        inner = tool.get("functionDeclarations") or tool.get("tools") or []
        if found := find_tool(inner, ending, tool.get("name")):
            return found
    return None


def anthropic(reply: Reply) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(NUMBERS)}", "type": "message", "role": "assistant", "model": "mock"}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": reply.text}
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{next(NUMBERS)}", "input": {}, **reply.tool}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def openai(reply: Reply) -> Iterator[Json]:
    content = [{"type": "output_text", "text": reply.text}]
    item: Json = {"type": "message", "role": "assistant", "content": content}
    if reply.tool:
        call = {"call_id": f"call_{next(NUMBERS)}", "arguments": json.dumps(reply.arguments)}
        item = {"type": "function_call", **call, **reply.tool}
    yield {"type": "response.created", "response": {"id": "resp_1"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "resp_1"}}


def google(reply: Reply) -> Iterator[Json]:
    part: Json = {"text": reply.text}
    if reply.tool:
        part = {"functionCall": {"name": reply.tool["name"], "args": reply.arguments}}
    content = {"role": "model", "parts": [part]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


APIS = {"/messages": anthropic, "/responses": openai, "GenerateContent": google}


class MockModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[str] = []
        self.planned: list[Call] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def start_over(self, *planned: Call) -> None:
        self.requests, self.planned = [], list(planned)

    def has_seen(self, text: str) -> bool:
        return any(text in body for body in self.requests)

    def reply_to(self, body: str) -> Reply:
        self.requests.append(body)
        call = self.planned[0] if self.planned else None
        tools = json.loads(body).get("tools") or []
        if call and call.cue in body and (tool := find_tool(tools, call.tool)):
            self.planned.pop(0)
            return Reply("", tool, call.arguments)
        return Reply("Nothing more to save." if REQUEST_MARK in body else "Done.")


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
        for event in api(self.server.reply_to(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
