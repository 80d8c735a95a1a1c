"""The poll source, against real servers."""

import subprocess

import pytest
from certificates import make_certificate
from conftest import NEAP
from endpoints import serving


@pytest.fixture
def server():
    with serving() as server:
        yield server


def polling(url, count=1, **arguments):
    return {"source": {"poll": {"url": url, "seconds": 10} | arguments}, "operators": [{"prefix": count}]}


def test_asks_at_once_and_then_every_period(neap, server):
    events = neap.run(polling(server.url + "/count", 3), "--timeline").values
    assert events[:3] == [{"at": 0, "value": 1}, {"at": 10, "value": 2}, {"at": 20, "value": 3}]
    assert len(server.requests) == 3


def test_never_has_two_requests_in_flight(neap, server):
    neap.write("def.json", polling(server.url + "/slow?0.1", 3, seconds=0.01))
    assert neap("run", "def.json").stdout == "1\n2\n3\n"


@pytest.mark.parametrize(
    ("path", "output"),
    [
        ("/exact", '{"b":1.0,"a":[1e3,12345678901234567890123]}'),
        ("/bom", "[1]"),
        ("/gzip", "[1]"),
        ("/redirect?/bom", "[1]"),
    ],
)
def test_an_answer_is_one_value(neap, server, path, output):
    assert neap.run(polling(server.url + path)).stdout == output + "\n"


@pytest.mark.parametrize(
    ("path", "timeout", "message"),
    [
        ("/error", 30, "status 500"),
        ("/nowhere", 30, "status 302"),
        ("/circle", 30, "redirects more than 10 times"),
        ("/html", 30, "not JSON"),
        ("/two", 30, "not JSON"),
        ("/empty", 30, "the answer is empty"),
        ("/drop", 30, "Empty reply"),
        ("/cut", 30, "3 bytes"),
        ("/endless", 30, "larger than the limit of 64 MiB"),
        ("/endless?0.02", 0.2, "timed out"),
        ("/slow?60", 0.2, "timed out"),
        ("/redirect?file:///answer.json", 30, "is no http:// or https:// URL"),
    ],
)
def test_a_failed_request_fails_the_stream(neap, server, path, timeout, message):
    result = neap.run(polling(server.url + path, timeout=timeout), status=1)
    assert message in result.stderr
    assert server.url + path.partition("?")[0] in result.stderr


def test_a_failed_request_can_be_skipped(neap, server):
    result = neap.run(polling(server.url + "/flaky", 2) | {"onError": "skip"})
    assert result.values == [2, 4]
    assert "skipped 2 records" in result.stderr


def test_a_request_in_flight_does_not_hold_up_the_end(neap, server):
    neap.write("def.json", polling(server.url + "/slow?600", timeout=600) | {"operators": [{"timeout": 0.2}]})
    assert "timeout" in neap("run", "def.json", status=1).stderr


def test_errors_leave_out_the_password_and_the_query(neap, server):
    url = server.url.replace("//", "//user:secret@") + "/error?key=secret"
    assert "secret" not in neap.run(polling(url), status=1).stderr


def test_headers_follow_a_redirect_only_within_their_origin(neap, server):
    headers = {"X-Key": "k", "Accept": "text/json", "X-Empty": ""}
    with serving() as other:
        neap.run(polling(f"{server.url}/redirect?/redirect?{other.url}/count", headers=headers))
    assert [{name: request.headers[name] for name in headers} for request in server.requests] == [headers] * 2
    assert other.requests[0].headers["X-Key"] is None


def test_certificates_are_verified(neap, server, tmp_path):
    certificate = make_certificate(tmp_path)
    with serving(certificate) as secure:
        assert "certificate" in neap.run(polling(secure.url + "/count"), status=1).stderr
        neap.env["SSL_CERT_FILE"] = str(certificate[0])
        assert neap.run(polling(secure.url + "/count")).values == [1]
        misnamed = secure.url.replace("127.0.0.1", "localhost")
        assert "certificate" in neap.run(polling(misnamed + "/count"), status=1).stderr
        assert "not encrypted" in neap.run(polling(f"{secure.url}/redirect?{server.url}/count"), status=1).stderr
    assert not server.requests


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"url": "file:///answer.json"}, "is no http:// or https:// URL"),
        ({"url": "127.0.0.1/count"}, "is no http:// or https:// URL"),
        ({"url": "http://127.0.0.1:99999/"}, "is no URL"),
        ({"url": "http://127.0.0.1/a\r\nb"}, "is no URL"),
        ({"seconds": 0}, "'seconds' must be more than 0"),
        ({"timeout": 0}, "'timeout' must be more than 0"),
        ({"headers": {"A": "1\r\nB: 2"}}, "holds a line break"),
        ({"headers": {"A: 1": "2"}}, "cannot be the name of a header"),
        ({"headers": {"A": 1}}, "must be a string"),
    ],
)
def test_bad_arguments_are_refused_at_load(neap, server, arguments, message):
    result = neap.run(polling(**{"url": server.url + "/count"} | arguments), status=2)
    assert message in result.stderr
    assert "def.json:" in result.stderr
    assert not server.requests


def test_the_command_does_not_link_libcurl():
    assert "curl" not in subprocess.run(["ldd", NEAP], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("url", ["http://u:secret@127.0.0.1:1/a b?k=secret", "ftp://u:secret@h/?k=a@secret"])
def test_a_bad_url_is_quoted_without_its_secrets(neap, server, url):
    source = {"poll": {"url": {"$param": "url"}, "seconds": 1}}
    definition = {"parameters": [{"name": "url", "type": "string"}], "source": source}
    errors = neap.run(definition, "--param", f"url={url}", status=2).stderr
    assert "URL" in errors and "secret" not in errors
