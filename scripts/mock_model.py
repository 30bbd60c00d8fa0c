"""A model on loopback, in Anthropic's and OpenAI's streaming protocols, that follows a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "All of that is noted."


class MockModel(ThreadingHTTPServer):
    """It calls the tools in `script`, a list of names and arguments, and then answers."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script)
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request):
        """The tool as the client names it, and its arguments. None if it was not offered."""
        if not request.get("tools"):
            return None
        self.requests.append(request)
        offered = tools_in(request)
        if not self.script or self.script[0][0] not in offered:
            return None
        name, arguments = self.script.pop(0)
        return offered[name], json.dumps(arguments)


def tools_in(request):
    """Tallybook's tools. Codex groups a server's in a namespace, and Claude Code prefixes them."""
    found = {}
    for tool in request["tools"]:
        name = tool.get("name", "")
        if "tallybook" in name and "tools" in tool:
            found |= {
                one["name"]: {"name": one["name"], "namespace": name} for one in tool["tools"]
            }
        elif "tallybook" in name:
            found[name.rpartition("__")[2]] = {"name": name}
    return found


def _anthropic(call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "input": {}, **call[0]}
        delta = {"type": "input_json_delta", "partial_json": call[1]}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(call, number):
    if call:
        item = {"type": "function_call", "call_id": f"c{number}", "arguments": call[1], **call[0]}
    else:
        said = [{"type": "output_text", "text": ANSWER}]
        item = {"type": "message", "role": "assistant", "id": f"m{number}", "content": said}
    return [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}"}},
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = {"/v1/messages": _anthropic, "/v1/responses": _openai}.get(path)
        if protocol is None:
            self.send_error(404)
            return
        events = protocol(self.server.next_call(request), len(self.server.requests))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass
