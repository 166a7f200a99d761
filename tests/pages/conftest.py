import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"there is no {names[0]} on PATH")
    return path


@pytest.fixture(scope="module")
def silent_speaker():
    """The environment of a sound server of our own. With no device, Firefox never plays."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        socket = Path(folder, "socket")
        command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += ["-L", "module-null-sink"]
        command += ["-L", f"module-native-protocol-unix auth-anonymous=1 socket={socket}"]
        own = {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL) as server:
            while not socket.exists():
                assert server.poll() is None
                time.sleep(0.05)
            yield os.environ | {"PULSE_SERVER": f"unix:{socket}"}
            server.terminate()


# Playwright holds the thread's event loop while it runs.
@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    playwright = pytest.importorskip("playwright.sync_api")
    if request.param == "chromium":
        options = {"executable_path": program("chromium"), "args": FLAGS}
    else:  # the stock one, over WebDriver BiDi
        options = {"executable_path": program("firefox-esr", "firefox"), "channel": "moz-firefox"}
        options["env"] = request.getfixturevalue("silent_speaker")
    with playwright.sync_playwright() as driver:
        browser = getattr(driver, request.param).launch(**options)
        try:
            browser.new_context().close()
        except playwright.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright needs a newer Firefox; install the test extra's version")
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab. A script error or a request to the network fails the test."""
    context = browser.new_context(viewport={"width": 1100, "height": 900})
    context.set_default_timeout(20_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda event: faults.append(event))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r))
    yield page
    context.close()
    assert not faults
