"""Helpers for tests of runs that go on while the test acts."""

import json
import time
from contextlib import contextmanager
from subprocess import PIPE


def wait_for(condition, what):
    """Gives the condition's first true result. The deadline is there only to end a test that has failed."""
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.002)
    return result


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def values_in(path):
    """The values on a file's whole lines."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def append(path, values):
    with path.open("a") as file:
        file.write(lines(values))


def replace(neap, name, content):
    """Saves a file by rename, as most editors do."""
    neap.write(name + ".tmp", content).rename(neap.folder / name)


class Live:
    """A running command, with a pipe for its input and files for its output."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    @property
    def values(self):
        return values_in(self.folder / "stdout")

    @property
    def errors(self):
        return (self.folder / "stderr").read_text()

    def send(self, *values):
        self.process.stdin.write(lines(values).encode())
        self.process.stdin.flush()

    def expect(self, values):
        wait_for(lambda: len(self.values) >= len(values) or self.process.poll() is not None, values)
        assert self.values == values, self.errors

    def expect_message(self, text, count=1):
        wait_for(lambda: self.errors.count(text) >= count or self.process.poll() is not None, text)
        assert self.errors.count(text) >= count, self.errors

    def end(self, signal=None, status=0):
        """Sends a signal, or else ends the input, and waits for the exit."""
        if signal:
            self.process.send_signal(signal)
        else:
            self.process.stdin.close()
        assert self.process.wait(60) == status, self.errors


@contextmanager
def live(neap, *arguments):
    with (
        (neap.folder / "stdout").open("wb") as output,
        (neap.folder / "stderr").open("wb") as errors,
        neap.start(*arguments, stdin=PIPE, stdout=output, stderr=errors) as process,
    ):
        try:
            yield Live(process, neap.folder)
        finally:
            process.kill()
