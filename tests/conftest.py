import gc
import os
import re
import signal
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings, strategies

from support.hosting import Processes
from support.provider import Provider
from tokenbrawl.agents.providers import prices
from tokenbrawl.agents.providers.endpoints import PROVIDERS
from tokenbrawl.replays.report import charts
from tokenbrawl.server.cli import main
from tokenbrawl.sim.cpu_count import usable_cores

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")
# With every library loaded, the usual rate of garbage collection takes an eighth of the tests' time.
gc.set_threshold(50_000, 20, 20)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    # Under `nohup`, the commands that tests start would ignore a hang-up too. A handler is not inherited.
    signal.signal(signal.SIGHUP, lambda *_: None)
sys.dont_write_bytecode = False  # Else each worker compiles every module, in every run.


def pytest_xdist_auto_num_workers():
    """Tests often wait for a process or a browser, so one more worker keeps every core busy."""
    return usable_cores() + 1


def pytest_collection_modifyitems(items):
    """The browser's tests are the longest, so they start first, and no worker is left alone with them."""
    items.sort(key=lambda item: item.path.parent.name != "web")
    gc.freeze()  # The libraries are loaded by now, and the collector need not look through them again.
    # Hypothesis collects all garbage on its first run, which takes seconds once the tests have filled memory.
    given(strategies.none())(lambda _: None)()


def pytest_sessionfinish():
    gc.freeze()  # Else each worker spends seconds on collecting garbage, just before it exits.


@pytest.fixture(autouse=True)
def quick_pdf_fonts(request, monkeypatch):
    """Embedding a TrueType font takes two fifths of a chart's time, so only marked tests have it done."""
    if not request.node.get_closest_marker("truetype"):
        monkeypatch.setitem(charts._STYLE, "pdf.fonttype", 3)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory, worker_id):
    """Solutions are shared between all tests and workers, and kept out of the developer's cache."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Else each subprocess compiles anew.
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # Else numpy's idle threads spin in each subprocess.
        patch.setenv("TOKENBRAWL_CACHE", str((base if worker_id == "master" else base.parent) / "cache"))
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder, and none can reach a developer's keys or screen."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENBRAWL_STATE", str(tmp_path / "state"))
    monkeypatch.delenv("TOKENBRAWL_TOKEN", raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "CLOUD_ML_", *(f"{known.upper()}_" for known in PROVIDERS))):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def as_itself(provider, monkeypatch):
    """Name a model at the loopback server as if that were a provider's own address."""
    monkeypatch.setattr(prices, "_looked_up", {})

    def agent(name, model="m"):
        url = provider.url + ("" if name in ("anthropic", "bedrock") else "/v1")
        monkeypatch.setitem(PROVIDERS[name], "url", url)
        monkeypatch.setitem(PROVIDERS[name], "own_urls", re.escape(url))
        monkeypatch.setenv(PROVIDERS[name].get("key_env", "UNUSED_KEY"), "a-made-up-key")
        return f"{name}:{model}"

    return agent


@pytest.fixture(params=["chat", "responses", "messages", "bedrock", "vertex"])
def any_api(request, provider, monkeypatch):
    """The settings of a model on the loopback server, once for each way of calling one."""
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "my-project")
    if request.param in ("chat", "responses"):
        return {"agent": provider.agent(), "api": request.param}
    return {"agent": provider.agent(request.param.replace("messages", "anthropic"))}


@pytest.fixture
def processes(isolated):
    started = Processes()
    yield started
    started.end()


@pytest.fixture(params=["openai", "anthropic"])
def sdk(request):
    return request.param


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command's own entry point, in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["tokenbrawl", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call
