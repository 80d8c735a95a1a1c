"""A real hub on loopback, for tests."""

import http.client
import json
import subprocess
import time


def bundle(definition, files=None, **more):
    """A revision's document. The definition is text, a list of operators or an object."""
    whole = {"operators": definition} if isinstance(definition, list) else definition
    text = whole if isinstance(whole, str) else json.dumps(whole, indent=1)
    return {"format": 1, "definition": text, "files": files or {}} | more


def eventually(condition, seconds=30):
    """What the condition gives, as soon as that is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Hub:
    def __init__(self, program, data):
        self.program, self.data, self.port, self.token, self.process = program, data, 0, None, None

    def start(self, *flags):
        """Starts it, on the port that it had before. `greeting` has what it printed."""
        arguments = [self.program, "--data", self.data, "--port", str(self.port), *flags]
        self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)
        self.greeting = self.process.stdout.readline()
        if "token" in self.greeting:
            self.token = self.greeting.split()[-1]
            self.greeting += self.process.stdout.readline()
        self.url = self.greeting.split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self, *flags):
        self.kill()
        return self.start(*flags)

    def command(self, *arguments, stdin="", status=0):
        words = [self.program, *arguments, "--data", self.data]
        result = subprocess.run(words, input=stdin, capture_output=True, text=True, timeout=60, check=False)
        assert result.returncode == status, result.stderr
        return result

    def send(self, method, path, body=None, headers=None):
        """Sends a request with the write token, and gives its connection. A header that is None is left out."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, content, {name: text for name, text in headers.items() if text is not None})
        return connection

    def __call__(self, method, path, body=None, headers=None, status=200):
        return answer(self.send(method, path, body, headers), status)

    def save(self, name, document, status=201):
        """Saves over whichever revision is the newest."""
        path = f"/v1/definitions/{name}"
        return self("PUT", path, document, {"If-Match": self("GET", path, status=None).headers["ETag"]}, status).json


def answer(connection, status=200):
    """The response, with its `body` and `json`. Its status is checked, unless that is None."""
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    assert status in (None, response.status), response.body
    is_json = response.body and response.headers["Content-Type"] == "application/json"
    response.json = json.loads(response.body) if is_json else None
    return response
