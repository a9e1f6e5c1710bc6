"""Debian's Chromium without a screen, for the page's tests and its benchmark."""

import contextlib
import shutil
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

ARGUMENTS = [
    "--headless=new",
    "--window-size=1200,900",
    # The sandbox refuses root, and a container's /dev/shm is too small.
    "--no-sandbox",
    "--disable-dev-shm-usage",
    # Whatever the browser itself would like to fetch, only a test's own server is in reach.
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    """A Selenium driver that logs the console and the network."""
    # Without a path, Selenium would try to download a driver.
    path = shutil.which("chromedriver")
    if not path:
        raise FileNotFoundError("chromedriver is not installed: run `make deps`")
    options = webdriver.ChromeOptions()
    options.arguments.extend(ARGUMENTS)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(path), options=options) as driver:
        yield driver
