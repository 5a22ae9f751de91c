"""`python mock_model.py LOG faulty|fixed COMMAND...` runs the command beside a model on loopback.

The model is the example agent. Its address is in OPENAI_BASE_URL and MOCK_BASE_URL, and LOG gets every request.
"""

import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

AGENT = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "agent.py"))["reply"]
log, version, *command = sys.argv[1:]
requests = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests.append(request)
        message = AGENT({"tools": []} | request, version == "faulty")
        for call in message.get("tool_calls", []):
            call["id"] = f"mock_{len(request['messages'])}"
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        answer = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "usage": usage}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer | {"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


with HTTPServer(("127.0.0.1", 0), Model) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    variables = {"OPENAI_BASE_URL": url, "MOCK_BASE_URL": url, "OPENAI_API_KEY": "none", "MOCK_API_KEY": "none"}
    code = subprocess.run(command, env=os.environ | variables).returncode
Path(log).write_text(json.dumps(requests))
sys.exit(code)
