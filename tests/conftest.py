import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import REAL_DATA

os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"  # Or `datasets` reports each load, even of a local file, to its makers.

settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--require-real-data", action="store_true", help="Fail a real-data test that would be skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.get_closest_marker("real_data") and item.config.getoption("--require-real-data"):
        report.outcome, report.longrepr = "failed", f"a real-data test was skipped: {report.longrepr[-1]}"
    return report


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not (REAL_DATA and (REAL_DATA.parent / "reference").is_dir()):
        pytest.skip("real data is absent: set BENCH_DATA_DIR, with the reference folder beside it")
    if item.get_closest_marker("hub") and not os.environ.get("BENCH_TEST_HUB"):
        pytest.skip("downloads pretrained models: set BENCH_TEST_HUB=1")
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(autouse=True)
def own_folders(request, tmp_path, monkeypatch):
    """Each test works in an empty folder, with its own cache and runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("BENCH_RUNS_DIR", str(tmp_path / "runs"))
    real = request.node.get_closest_marker("real_data")
    monkeypatch.setenv("BENCH_DATA_DIR", str(REAL_DATA if real else tmp_path / "data"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("BENCH_DISABLE", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and check its exit code. The result has `out` and `err`."""
    from bench_harness import log
    from bench_harness.cli import main

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert (stopped.value.code or 0) == code, printed.err
        return printed

    yield run
    log.handlers, log.propagate = [], True


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny random model of some kind."""
    from tiny_models import build

    root = tmp_path_factory.mktemp("models")
    return lambda kind: str(root / kind if (root / kind).exists() else build(kind, Path(root / kind)))


@pytest.fixture
def serve():
    """Start a server on loopback. `reply(request, body)` returns (status, bytes, headers), or writes for itself."""
    servers = []

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                result = reply(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
                if result:
                    status, content, headers = result
                    self.send_response(status)
                    for name, value in {"Content-Length": len(content), **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
