"""Reading on several threads, from pipes, and from files that grow, rotate or are resumed."""

import gzip
import json
import os
import select
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from running import wait_for

COUNT = 12_000
PADDING = "é" * 30
RECORDS = [{"n": n, "text": f'"{PADDING}\n'} for n in range(COUNT)]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
CSV = "n,text\r\n" + "".join(f'{n},"""{PADDING}\n"\r\n' for n in range(COUNT))
# The content, the flags, and the line of the last record.
LARGE = {
    "a.jsonl": (JSONL.encode(), [], COUNT),
    "a.jsonl.gz": (gzip.compress(JSONL.encode()), [], COUNT),
    "a.csv": (CSV.encode(), [], 2 * COUNT),
    "utf16.csv": (CSV.encode("utf-16"), [], 2 * COUNT),
    "a.json": (json.dumps({"rows": RECORDS}, indent=0).encode(), ["--at", "rows"], 4 * COUNT - 1),
}
MIXED = """return {stateless = true, on_value = function(value, ctx)
  if value.n % 1000 == 999 then error("odd one") end
  if value.n % 700 == 0 then ctx.log("seen", value.n); ctx.emit(-value.n) end
  if value.n % 3 == 0 then return value.n end
end}"""


@pytest.mark.parametrize("name", LARGE)
def test_every_thread_count_gives_the_same(neap, name):
    content, flags, last_line = LARGE[name]
    neap.write(name, content)
    outcomes = []
    for threads in (1, 4):
        result = neap.run([{"lua": {"code": MIXED}}], name, *flags, "--threads", threads, "--rejects", "bad")
        outcomes.append((result.values, result.stderr, (neap.folder / "bad").read_text()))
    assert outcomes[0] == outcomes[1]
    sent = (n for n in range(COUNT) if n % 1000 != 999)
    assert outcomes[0][0] == [value for n in sent for value in [-n] * (n % 700 == 0) + [n] * (n % 3 == 0)]
    assert json.loads(outcomes[0][2].splitlines()[-1])["line"] == last_line


class Live:
    def __init__(self, process):
        self.process = process

    def expect(self, *values):
        for value in values:
            assert select.select([self.process.stdout], [], [], 30)[0], f"no {value}"
            assert json.loads(self.process.stdout.readline()) == value

    def stop(self):
        """Gives the messages, having checked that nothing more came out."""
        self.process.send_signal(signal.SIGTERM)
        rest, messages = self.process.communicate(timeout=30)
        assert rest == b""
        return messages.decode()


@contextmanager
def live(neap, *arguments):
    neap.write("def.json", {})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with neap.start("run", "def.json", *arguments, bufsize=0, **pipes) as process:
        try:
            yield Live(process)
        finally:
            process.kill()


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("flags", "pieces", "values"),
    [
        ([], ["1\n2", "3\n"], [1, 23]),
        ([], ["a,b\n1,2\n3,", "4\n"], [{"a": 1, "b": 2}, {"a": 3, "b": 4}]),
        (["--input-format", "csv"], ["a,b\r1,2\r", "3,4\r"], [{"a": 1, "b": 2}, {"a": 3, "b": 4}]),
        ([], ["up\ndo", "wn\n"], ["up", "down"]),
        (["--input-format", "json"], ['[{"a":1}', ',"b"'], [{"a": 1}, "b"]),
    ],
)
def test_a_record_on_a_quiet_pipe_comes_out(neap, flags, pieces, values):
    with live(neap, *flags) as run:
        for piece, value in zip(pieces, values, strict=True):
            run.process.stdin.write(piece.encode())
            run.expect(value)


def test_a_shared_standard_input_stays_blocking(neap):
    reader, writer = os.pipe()
    os.write(writer, b"1\n")
    with neap.start("do", "first", stdin=reader, stdout=subprocess.PIPE) as process:
        assert process.communicate(timeout=30)[0] == b"1\n"
    assert os.get_blocking(reader)
    os.close(reader)
    os.close(writer)


def test_following_through_rotations(neap):
    log, old = neap.folder / "a.log", neap.folder / "a.log.1"
    with live(neap, "--follow", "a.log") as run:
        assert b"waiting" in run.process.stderr.readline()
        append(log, "one\ntw")
        run.expect("one")
        append(log, "o\n")
        run.expect("two")
        log.rename(old)
        log.touch()
        append(old, "late\n")
        run.expect("late")
        append(log, "renamed\n")
        run.expect("renamed")
        log.write_text("truncated, and longer than before\n")
        run.expect("truncated, and longer than before")
        run.process.send_signal(signal.SIGSTOP)
        append(log, "unread\n")
        old.unlink()
        shutil.copy(log, old)
        log.write_text("copied\n")
        run.process.send_signal(signal.SIGCONT)
        run.expect("unread", "copied")
        assert "truncated" in run.stop()


def test_several_files_are_followed_at_once(neap):
    first, second = neap.write("a.csv", "a,b\n1,2\n"), neap.write("b.jsonl", "3\n")
    with live(neap, "--follow", first, second) as run:
        run.expect({"a": 1, "b": 2}, 3)
        append(first, "4,5\n")
        run.expect({"a": 4, "b": 5})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rotations_while_stopped_lose_nothing(neap, pack):
    log = neap.write("a.log", "one\n")
    with live(neap, "--follow", "--state", "state", "a.log") as run:
        run.expect("one")
        run.stop()
    suffix = "" if pack is bytes else ".gz"
    log.unlink()
    for name, text in [(f"a.log.3{suffix}", b"older\n"), (f"a.log.2{suffix}", b"one\ntwo\n")]:
        neap.write(name, pack(text))
    neap.write("a.log.1", "three\n")
    neap.write("a.log", "four\n")
    with live(neap, "--follow", "--state", "state", "a.log") as run:
        run.expect("two", "three", "four")
        run.stop()


def shell(neap, script):
    subprocess.run(["sh", "-ec", script], cwd=neap.folder, check=True)


@pytest.mark.parametrize(
    ("start", "script", "values"),
    [
        ("", "echo one >>a.log; mv a.log a.log.1; echo two >a.log", "one two"),
        ("", "echo one >>a.log; cp a.log a.log.1; echo two >a.log", "one two"),
        (None, "echo one | gzip >a.log.2.gz; echo two >a.log.1; echo three >a.log", "one two three"),
        ("one", "mv a.log a-2026-12-24.log; echo two >a-2026-12-25.log; echo three >a.log", "two three"),
        ("up", "echo one >>a.log; mv a.log a.log.1; (echo up; echo two) >a.log", "one up two"),
        ("one", "mv a.log a.log.1; echo x | tee a-2.log a.log.20261225.bak a.log.4.jsonl; echo two >a.log", "two"),
    ],
)
def test_every_way_of_rotating_while_stopped(neap, start, script, values):
    os.utime(neap.write("a.log.9", "older\n"), (1e9, 1e9))
    if start is not None:
        neap.write("a.log", start and start + "\n")
    with live(neap, "--follow", "--state", "state", "a.log") as run:
        wait_for((neap.folder / "state").exists, "a checkpoint")
        run.expect(*(start or "").split())
        run.stop()
    shell(neap, script)
    with live(neap, "--follow", "--state", "state", "a.log") as run:
        run.expect(*values.split())
        run.stop()


def test_a_copy_of_the_log_is_not_read_again(neap):
    neap.write("a.log", "one\n")
    with live(neap, "--follow", "a.log") as run:
        run.expect("one")
        shell(neap, "cp a.log a.log.1; rm a.log; echo two >a.log")
        run.expect("two")
        run.stop()


def test_a_run_does_not_follow_its_own_output(neap):
    assert "a rotation of a.log" in neap.run([], "a.log", "--follow", "--output", "./a.log.404", status=2).stderr


def test_the_hole_that_a_truncation_leaves_is_skipped(neap):
    with (neap.folder / "a.jsonl").open("wb", buffering=0) as writer:
        writer.write(b" " * 200_000 + b"1\n")
        with live(neap, "--follow", "--state", "state", "a.jsonl") as run:
            run.expect(1)
            shell(neap, "cp a.jsonl a.jsonl.1; :>a.jsonl")
            writer.write(b" " * 3000 + b"2\n")
            run.expect(2)
            run.stop()
        writer.write(b"3\n")
        with live(neap, "--follow", "--state", "state", "a.jsonl") as run:
            run.expect(3)


def test_lines_that_end_in_carriage_returns_are_followed(neap):
    log = neap.write("a.log", "a\rb\r")
    with live(neap, "--follow", "a.log") as run:
        run.expect("a", "b")
        append(log, "c\r\nd\n")
        run.expect("c", "d")


def test_a_file_that_is_another_is_refused(neap):
    neap.write("a.jsonl", "1\n2\n")
    assert neap.run([], "a.jsonl", "--state", "state").values == [1, 2]
    neap.write("a.jsonl", "1\n3\n4\n")
    result = neap.run([], "a.jsonl", "--state", "state", status=None)
    assert (result.returncode > 0, result.values) == (True, [])
    assert "a.jsonl is no longer the file that was being read" in result.stderr
