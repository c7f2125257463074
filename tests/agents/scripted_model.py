"""A model on loopback that follows a script, in the protocols of Anthropic, OpenAI and Google.

It is also the programs' proxy, and refuses to forward anything, so no test reaches another host.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple


class Tool(NamedTuple):
    name: str
    arguments: dict
    namespace: str = ""


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.requests, self.refused, self.errors = {}, {}, [], []
        self.numbers, self.context_tokens = count(), 1

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def script(self, *steps):
        """Returns the prompt that starts it. A step is a Tool to call, or a function to run before the next."""
        prompt = f"Do task-{next(self.numbers):04}."
        self.scripts[prompt], self.requests[prompt] = list(steps), []
        return prompt

    def heard(self, prompt, request=-1):
        """All the text in one request of that conversation."""
        return "\n".join(_texts(self.requests[prompt][request]))

    def next_step(self, body):
        """None ends the turn. Requests without tools ask for titles, summaries and the like."""
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        said = "\n".join(_texts([each for each in messages if each.get("role") == "user"]))
        prompt = max(self.scripts, key=said.rfind)
        if prompt not in said or not body.get("tools"):
            return None
        self.requests[prompt].append(messages)
        steps = self.scripts[prompt]
        while steps and callable(steps[0]):
            try:
                steps.pop(0)()
            except Exception as error:
                self.errors.append(error)
        return steps.pop(0) if steps else None


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        last = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if last == "generateContent":
            self._send("application/json", json.dumps(next(_google(None, "", 1))))
        elif events := {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}.get(last):
            tool, number = self.server.next_step(json.loads(data)), next(self.server.numbers)
            lines = (
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in events(tool, f"{number:04}", self.server.context_tokens)
            )
            self._send("text/event-stream", "".join(lines))
        else:
            self.send_error(404)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(tool, number, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool.arguments)}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(tool, number, _tokens):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if tool:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": tool.name}
        item |= {"arguments": json.dumps(tool.arguments), "namespace": tool.namespace or None}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def _google(tool, _number, tokens):
    part = {"functionCall": {"name": tool.name, "args": tool.arguments}} if tool else {"text": "Done."}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    content = {"role": "model", "parts": [part]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
