"""A scripted model server on loopback. It speaks enough of both APIs for the real SDKs."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A well-formed reply, in whichever API was asked. `usage` replaces the whole usage object."""

    text: str | None = "ACTION: block"
    tokens: int = 4
    cut: bool = False
    reasoning: str = ""
    usage: dict | None = None


@dataclass
class Raw:
    """A response exactly as given. A body of None drops the connection."""

    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def cap(self):
        return self.body.get("max_tokens", self.body.get("max_completion_tokens"))

    @property
    def prompt(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def index(self):
        return int(self.prompt.split("Decision point ")[1].split()[0]) - 1


class Provider:
    """Answers from `script` while it lasts, then with `answer(request)`."""

    def __init__(self):
        self.script = []
        self.answer = lambda request: Say()
        self.models = ["m", "other"]
        self.requests = []
        self.lookups = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def agent(self, sdk="openai", model="m"):
        return f"{sdk}:{model}@{self.url}{'/v1' if sdk == 'openai' else ''}"

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that was killed or timed out has hung up, as the test meant it to."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _request(self, body):
        return Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)

    def do_GET(self):
        provider = self.server.provider
        provider.lookups.append(self._request({}))
        if isinstance(provider.models, Raw):
            self._send(provider.models)
        elif self.path.partition("?")[0].endswith("/models"):
            self._send(Raw(200, {"data": [{"id": name} for name in provider.models]}))
        else:
            self._send(error(404, "not found"))

    def do_POST(self):
        provider = self.server.provider
        request = self._request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        provider.requests.append(request)
        response = provider.script.pop(0) if provider.script else provider.answer(request)
        if isinstance(response, Say):
            shape = _anthropic if self.path.endswith("/messages") else _openai
            response = Raw(200, shape(response))
        self._send(response)

    def _send(self, response):
        if response.body is None:
            self.close_connection = True
            return
        data = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _openai(say):
    message = {"role": "assistant", "content": say.text, "reasoning_content": say.reasoning or None}
    usage = {"prompt_tokens": 100, "completion_tokens": say.tokens, "total_tokens": 100 + say.tokens}
    return {
        "model": "m-2026",
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if say.cut else "stop"}],
        "usage": usage if say.usage is None else say.usage,
    }


def _anthropic(say):
    content = [{"type": "thinking", "thinking": say.reasoning}] if say.reasoning else []
    content += [] if say.text is None else [{"type": "text", "text": say.text}]
    return {
        "type": "message",
        "model": "m-2026",
        "content": content,
        "stop_reason": "max_tokens" if say.cut else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": say.tokens} if say.usage is None else say.usage,
    }
