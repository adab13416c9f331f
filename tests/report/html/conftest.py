import shutil
from urllib.parse import urlsplit

import pytest

from tests.report.html.jupyterlab import serving
from tfx_inspect.report.html import render_page

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
OFFLINE = {
    "chromium": {
        "args": [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-domain-reliability",
            "--disable-sync",
            "--no-pings",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
    },
    # This channel drives a stock Firefox, by WebDriver BiDi.
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": {"network.dns.disabled": True}},
}


# Not for the session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser(request):
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")
    name = request.config.getoption("--browser")
    path = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if path is None:
        pytest.skip(f"browser tests need it on the PATH: apt-get install {PROGRAMS[name][0]}")
    api.expect.set_options(timeout=20_000)
    with api.sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=path, **OFFLINE[name])


@pytest.fixture
def page(browser):
    """Fails the test on any console error, script error, pop-up or outside request."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
    problems = []

    def check_request(request):
        url = urlsplit(request.url)
        is_own = url.scheme in ("data", "blob") or url.hostname == "127.0.0.1"
        if not is_own and not (url.scheme == "file" and request.is_navigation_request()):
            problems.append(f"request for {request.url}")

    page.on("request", check_request)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def show(page, tmp_path):
    """Opens a report's contents as a saved file, at a tab."""

    def open_contents(contents, tab=None):
        path = tmp_path / "report.html"
        path.write_text(render_page(contents), encoding="utf-8")
        page.goto(path.as_uri())
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    return open_contents


@pytest.fixture
def lab(browser, tmp_path):
    with serving(tmp_path) as address:
        yield address
