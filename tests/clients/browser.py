"""Drives headless Chromium through `memrepo browse`.

Usage: python browser.py PATH_TO_MEMREPO

Needs `chromium` and `chromedriver` on the PATH (Debian: chromium, chromium-driver).
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from common import binary_argument, expect, scratch_env

LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 30
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The browser's own services must not look up any name either.
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]
# WebDriver's names for an element's id and for the Enter key.
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER = "\ue007"

DECISION = "billing.store-cents"
FINDING = "billing.float-sums-drift"
UNTRUSTED = "inbox.pasted"
LONG_DECISION = "We keep this and that " * 12 + "and the last word is gannet"


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on the PATH\n\n{__doc__}")


def eventually(read: Callable[[], object], expected: object) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (actual := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    expect(actual, expected)


@contextmanager
def server(command: list[str], home: str, port_pattern: str) -> Iterator[int]:
    """Runs a server and yields the port that it prints. Its children end with it."""
    with subprocess.Popen(
        command,
        env=scratch_env(home),
        cwd=home,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(TIMEOUT_SECONDS, stop)
        watchdog.start()
        try:
            matches = (re.search(port_pattern, line) for line in process.stdout or [])
            found = next(filter(None, matches), None)
            watchdog.cancel()
            if found is None:
                raise AssertionError(f"{command} printed no port")
            yield int(found[1])
        finally:
            watchdog.cancel()
            stop()


@contextmanager
def other_site() -> Iterator[tuple[str, list[str]]]:
    """Stands in for a remote host. Yields its URL and the paths that it is asked for."""
    asked: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.path)
            self.send_response_only(HTTPStatus.NO_CONTENT)
            self.end_headers()

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{site.server_port}", asked
        finally:
            site.shutdown()


class Browser:
    """A WebDriver session on one site."""

    def __init__(self, driver_port: int, site: str, home: str) -> None:
        self.driver_port = driver_port
        self.site = site
        self.session = "/session"
        flags = [*FLAGS, f"--user-data-dir={home}/chromium"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium's sandbox does not start as root.
        wanted = {
            "goog:chromeOptions": {"binary": program("chromium"), "args": flags},
            "timeouts": {"implicit": TIMEOUT_SECONDS * 1000},
        }
        made = self.send("POST", "", capabilities={"alwaysMatch": wanted})
        self.session += f"/{made['sessionId']}"

    def send(self, method: str, path: str, /, **body: object) -> Any:
        link = HTTPConnection(LOOPBACK, self.driver_port, timeout=2 * TIMEOUT_SECONDS)
        try:
            link.request(method, self.session + path, json.dumps(body).encode())
            response = link.getresponse()
            value = json.load(response)["value"]
        finally:
            link.close()
        if response.status != HTTPStatus.OK:
            raise AssertionError(f"{path} {body}: {value['message']}")
        return value

    def close(self) -> None:
        self.send("DELETE", "")

    def resize(self, width: int) -> None:
        size = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        command = "Emulation.setDeviceMetricsOverride"
        self.send("POST", "/goog/cdp/execute", cmd=command, params=size)

    def open(self, path: str) -> None:
        self.send("POST", "/url", url=self.site + path)

    def run(self, script: str, *args: object) -> Any:
        return self.send("POST", "/execute/sync", script=script, args=args)

    def element(self, selector: str) -> str:
        found = self.send("POST", "/element", using="css selector", value=selector)
        return f"/element/{found[ELEMENT]}"

    def click(self, selector: str) -> None:
        self.send("POST", f"{self.element(selector)}/click")

    def press(self, selector: str, keys: str) -> None:
        self.send("POST", f"{self.element(selector)}/value", text=keys)

    def text(self, selector: str) -> str:
        """The text of everything that fits `selector`."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(found => found.textContent.trim()).join(' ')"""
        return str(self.run(script, selector))

    def seen(self, selector: str) -> str:
        """The text of an element as it is drawn, without what is hidden."""
        return str(self.send("GET", f"{self.element(selector)}/text"))

    def links(self, selector: str) -> list[str]:
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(found => found.getAttribute('href'))"""
        return sorted(self.run(script, selector))

    def arrives_at(self, path: str) -> None:
        script = "return [location.pathname, document.readyState]"
        eventually(lambda: self.run(script), [path, "complete"])


def make_store(binary: Path, home: str, remote: str) -> None:
    def memrepo(*args: str) -> None:
        env, quiet = scratch_env(home), subprocess.DEVNULL
        subprocess.run([binary, *args], env=env, cwd=home, stdout=quiet, check=True)

    billing = ("--domain", "billing")
    memrepo("init")
    memrepo("learn", "Float sums drift", "--type", "finding", *billing)
    choice = ("--decision", "Store cents", "--rationale", "Exact totals")
    memrepo("decision", "log", *choice, *billing)
    memrepo("connect", DECISION, "caused_by", FINDING, "--because", "Found by audit")
    for unit in ("pennies", "integers"):
        memrepo("revise", DECISION, "--body", f"Keep {unit}. See [[{FINDING}]].")

    pasted = Path(home, "memrepo", "inbox", "pasted.md")
    pasted.parent.mkdir(exist_ok=True)
    blocks = [
        "# Pasted",
        "<script>window.ran = true</script>",
        f'<script src="{remote}/script.js"></script>',
        f'<img src="{remote}/tag.png" onerror="window.ran = true">',
        "[Markdown link](javascript:void(window.ran=true))",
        '<a href="javascript:void(window.ran=true)">HTML link</a>',
        f"![Remote image]({remote}/image.png)",
        "The end",
    ]
    pasted.write_text("\n\n".join(blocks), encoding="utf-8")

    memrepo("decision", "log", LONG_DECISION, "--why", "Short", "--domain", "long")
    columns = range(8)
    table = [
        "|".join(f"Throughput{n}" for n in columns),
        "|".join("---" for _ in columns),
        "|".join("2026-01-01" for _ in columns),
    ]
    blocks = [
        "---\ntitle: Rates\n---\n# Never guess Rates",
        f"A claim[^1], [a jump](#far-below) and ![]({remote}/bare.png)",
        "\n".join(table),
        *["Filler"] * 60,
        "## Far below",
        "[^1]: Petrel",
    ]
    pasted.with_name("rates.md").write_text("\n\n".join(blocks), encoding="utf-8")
    many = Path(home, "memrepo", "many")
    many.mkdir()
    for n in range(60):
        fields = "by: codex" if n == 0 else "kind: goal\nstatus: done"
        (many / f"n{n}.md").write_text(f"---\n{fields}\n---\nNumber {n}", encoding="utf-8")
    long_path = "src/" + "a_very_long_folder_name/" * 6 + "file.py"
    pasted.with_name("paths.md").write_text(f"Path|Use\n---|---\n{long_path}|Next", encoding="utf-8")
    wide = Path(home, "memrepo", "a-domain-with-quite-a-long-name")
    wide.mkdir()
    hub = "---\nslug: wide.hub\nby: claude-code\nkind: decision\n---\nThe hub of a wide picture"
    (wide / "hub.md").write_text(hub, encoding="utf-8")
    for n in range(20):
        edge = f"slug: wide.n{n}\nedges: [{{rel: depends_on, to: wide.hub}}]"
        (wide / f"n{n}.md").write_text(f"---\n{edge}\n---\nSpoke {n}", encoding="utf-8")


def search(browser: Browser) -> None:
    browser.open("/")
    browser.press("input#q", f"drift{ENTER}")
    browser.arrives_at("/search")
    expect(f"/m/{FINDING}" in browser.links("#results a.hit"), True)

    browser.open("/search")
    browser.run("window.samePage = true")
    browser.press("input#q", "totals")
    eventually(lambda: browser.links("#results a.hit"), [f"/m/{DECISION}"])
    expect(browser.run("return window.samePage"), True)
    expect(browser.run("return document.activeElement.id"), "q")
    browser.press("input#q", "xyzzy")
    eventually(lambda: browser.links("#results a.hit"), [])


def memory(browser: Browser) -> None:
    browser.open("/search?q=totals")
    browser.press("#results a.hit", ENTER)
    browser.arrives_at(f"/m/{DECISION}")
    expect(browser.text("h1"), "Store cents")
    for fact in ("Keep integers", "Exact totals", "Found by audit"):
        expect(fact in browser.text("body"), True)
    browser.click(f'article a[href="/m/{FINDING}"]')
    browser.arrives_at(f"/m/{FINDING}")


def graph(browser: Browser) -> None:
    browser.open(f"/m/{FINDING}")
    browser.click("a#graph-link")
    browser.arrives_at(f"/m/{FINDING}/graph")
    expect(browser.links("svg.graph a.node"), [f"/m/{FINDING}", f"/m/{DECISION}"])
    browser.click(f'svg.graph a.node[href="/m/{DECISION}"]')
    browser.arrives_at(f"/m/{DECISION}")


def history(browser: Browser) -> None:
    browser.open(f"/m/{DECISION}")
    browser.click("a#history-link")
    browser.arrives_at(f"/m/{DECISION}/history")
    expect("pennies" in browser.text(".diff del"), True)
    expect("integers" in browser.text(".diff ins"), True)


def untrusted_text(browser: Browser) -> None:
    browser.open(f"/m/{UNTRUSTED}")
    expect("The end" in browser.text("article"), True)
    # The policy would block these too, but they should not be on the page at all.
    live = "article script, article [onerror], article img[src^='http']"
    expect(browser.links(live), [])
    expect(browser.links("article a[href^='javascript' i]"), [])
    expect(browser.run("return window.ran"), None)

    browser.open("/search")
    browser.press("input#q", "pasted")
    eventually(lambda: browser.links("#results a.hit"), [f"/m/{UNTRUSTED}"])
    expect(browser.run("return window.ran"), None)


def nothing_vanishes(browser: Browser) -> None:
    browser.open("/search?domain=long&kind=decision")
    browser.click("a.hit")
    eventually(lambda: browser.seen("h1"), LONG_DECISION)
    browser.open("/m/inbox.rates")
    for fact in ("Never guess Rates", "Petrel", "bare.png"):
        expect(fact in browser.seen("article"), True)
    browser.click('article a[href^="#h-"]')
    eventually(lambda: browser.text(":target"), "Far below")
    browser.open(f"/m/{FINDING}")
    expect(browser.seen(".edges .about"), "caused")


def long_lists(browser: Browser) -> None:
    browser.open("/d/many")
    expect(browser.seen(".rows .warning"), "done")
    browser.click('.tabs a[href="/search?domain=many"]')
    browser.click("a[rel=next]")
    eventually(lambda: browser.text("[role=status]"), "51 to 60 of 60.")
    browser.press("select[name=by]", "codex")
    eventually(lambda: browser.links("a.hit"), ["/m/many.n0"])


def narrow_table(browser: Browser) -> None:
    browser.resize(360)
    browser.open("/m/inbox.rates")
    script = """const lines = cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return range.getClientRects().length;
        };
        const scrolls = box => box.scrollWidth > box.clientWidth;
        return [Math.max(...[...document.querySelectorAll('th, td')].map(lines)),
            scrolls(document.querySelector('.table')), scrolls(document.documentElement)]"""
    expect(browser.run(script), [1, True, False])


def every_width(browser: Browser) -> None:
    overflows = """return [...document.querySelectorAll(arguments[0])]
        .some(box => box.scrollWidth > box.clientWidth + 1)"""
    narrowest_title = """return Math.min(...[...document.querySelectorAll('.rows:not(.counts) li > :first-child')]
        .map(title => title.getBoundingClientRect().width))"""
    hub_shows = """const [hub, frame] = ['#hub', '.canvas']
            .map(name => document.querySelector(name).getBoundingClientRect());
        return hub.left >= frame.left && hub.right <= frame.right && hub.top >= frame.top && hub.bottom <= frame.bottom"""
    wide = "/d/a-domain-with-quite-a-long-name"
    for width in (375, 850, 1400):
        browser.resize(width)
        browser.open("/m/inbox.paths")
        expect((width, browser.run(overflows, "td")), (width, False))
        for path in ("/", "/review", "/search", wide):
            browser.open(path)
            fits = (browser.run(narrowest_title) >= 300, browser.run(overflows, "html"))
            expect((width, path, fits), (width, path, (True, False)))
        for path in (f"{wide}/graph", "/m/wide.hub/graph"):
            browser.open(path)
            expect((width, path, browser.run(hub_shows)), (width, path, True))
        browser.open("/")
        expect("memrepo review --keep wide.hub" in browser.seen(".review"), True)


STEPS = (
    search,
    memory,
    graph,
    history,
    untrusted_text,
    nothing_vanishes,
    long_lists,
    narrow_table,
    every_width,
)


def main() -> None:
    binary = binary_argument(__doc__)
    browse = [str(binary), "browse", "--port", "0", "--no-open"]
    driver = [program("chromedriver"), "--port=0"]
    with tempfile.TemporaryDirectory() as home, other_site() as (remote, asked):
        make_store(binary, home, remote)
        with (
            server(browse, home, r"http://127\.0\.0\.1:(\d+)/") as port,
            server(driver, home, r"successfully on port (\d+)") as driver_port,
        ):
            browser = Browser(driver_port, f"http://{LOOPBACK}:{port}", home)
            try:
                for step in STEPS:
                    step(browser)
                    print(f"{step.__name__}: passed")
            finally:
                browser.close()
        expect(asked, [])


if __name__ == "__main__":
    main()
