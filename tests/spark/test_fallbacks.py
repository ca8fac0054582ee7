"""When tarn cannot help, a query runs as it would without the jar, with one warning."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from events import COLUMNS, USER, create_events, event, load, observe

from devkit.command import Tarn
from devkit.server import serving

PLAN = "/tarn/v1/plan"
QUERY = f"SELECT id FROM lake.db.spare WHERE {USER} = 120"


@pytest.fixture(scope="module", autouse=True)
def spare(lake):
    create_events(lake, "db.spare")


def only_warning(spark, settings):
    """Run the query twice. Afterwards, with the usual settings, it must skip files again."""
    with spark.setting(settings):
        ids, skipped, [warning] = observe(spark, QUERY)
        assert (ids, skipped) == ([12], [])
        assert observe(spark, QUERY) == ([12], [], [])
    assert observe(spark, QUERY) == ([12], [3], [])
    return warning


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def answering(reply):
    """A server whose answer is `reply(request)`. It hangs up if that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = reply(self.rfile.read(int(self.headers["Content-Length"])))
            if body is not None:
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield url_of(server.socket)
        server.shutdown()


def test_a_server_that_is_down(spark):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "cannot connect" in only_warning(spark, {"spark.tarn.uri": url_of(closed)})


def test_a_server_that_failed_is_tried_again_after_the_pause(spark, server):
    replies = iter([lambda request: None, lambda request: server("POST", PLAN, request).raw])
    with (
        answering(lambda request: next(replies)(request)) as url,
        spark.setting({"spark.tarn.uri": url}),
    ):
        assert observe(spark, QUERY)[:2] == ([12], [])
        assert observe(spark, QUERY) == ([12], [], [])
        with spark.setting({"spark.tarn.retryAfter": "0s"}):
            assert observe(spark, QUERY) == ([12], [3], [])


def test_a_server_that_never_answers_is_waited_for_once(spark):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"spark.tarn.uri": url_of(silent), "spark.tarn.timeout": "1s"}
        warning = only_warning(spark, settings | {"spark.tarn.retryAfter": "1h"})
        assert "within spark.tarn.timeout" in warning
        silent.settimeout(1)
        silent.accept()[0].close()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.parametrize("body", [b"<html>", b'{"filesTotal": 4, "filesKept": 0, "fileNames": []}'])
def test_an_answer_that_is_not_a_plan_of_the_snapshot(spark, body):
    with answering(lambda request: body) as url:
        assert "is not a plan" in only_warning(spark, {"spark.tarn.uri": url})


def test_a_commit_that_lands_before_tarn_plans_loses_no_row(spark, lake, server):
    create_events(lake, "db.raced")

    def rewrite_then_plan(request):
        lake("compact", "db.raced", "--rows-per-file", "40")
        return server("POST", PLAN, request).raw

    with answering(rewrite_then_plan) as url, spark.setting({"spark.tarn.uri": url}):
        assert observe(spark, QUERY.replace("spare", "raced")) == ([12], [3], [])
    assert lake.json("plan", "db.raced")["files_total"] == 1


def test_a_server_that_has_another_table_of_that_name(spark, tmp_path):
    other = Tarn(tmp_path, str(tmp_path / "catalog.db"), tmp_path / "warehouse")
    other("db", "create", "db")
    other("table", "create", "db.spare", "--columns", COLUMNS)
    load(other, "db.spare", [event(1)])
    with serving(other) as server:
        assert "answered 409" in only_warning(spark, {"spark.tarn.uri": server.url})


def test_a_commit_does_not_repeat_the_warning_about_another_table(spark, lake, tmp_path):
    other = Tarn(tmp_path, str(tmp_path / "catalog.db"), tmp_path / "warehouse")
    other("db", "create", "db")
    other("table", "create", "db.busy", "--columns", COLUMNS)
    create_events(lake, "db.busy")
    query = QUERY.replace("spare", "busy")
    with serving(other) as server, spark.setting({"spark.tarn.uri": server.url}):
        assert "snapshot 1" in observe(spark, query)[2][0]
        load(lake, "db.busy", [event(50)])
        assert observe(spark, query) == ([12], [], [])


def test_a_mistake_that_is_made_again_is_warned_of_again(spark):
    assert only_warning(spark, {"spark.tarn.uri": "x"}) == only_warning(
        spark, {"spark.tarn.uri": "x"}
    )


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("token", "secret", "answered 401"),
        ("token", "secret\nword", "spark.tarn.token must be"),
        ("uri", None, "spark.tarn.uri is not set"),
        ("uri", "me:secret@127.0.0.1", "spark.tarn.uri must look like"),
        ("timeout", "soon", "spark.tarn.timeout must be a time"),
    ],
)
def test_a_wrong_setting(spark, key, value, cause):
    warning = only_warning(spark, {f"spark.tarn.{key}": value})
    assert cause in warning and "secret" not in warning
