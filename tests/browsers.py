"""Chromium, Firefox and WebKit through WebDriver, which reaches the system's own builds of each."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {
    "chromium": ("chromedriver", "chromium"),
    "firefox": ("geckodriver", "firefox-esr"),
    "webkit": ("WebKitWebDriver", "Xvfb"),
}


@contextmanager
def start(name):
    found = list(map(shutil.which, PROGRAMS[name]))
    if not all(found):
        pytest.skip(f"{name} needs {' and '.join(PROGRAMS[name])} on the PATH")
    driver, program = found
    with ExitStack() as stack:
        if name == "chromium":
            options = webdriver.ChromeOptions()
            options.binary_location = program
            for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--mute-audio"):
                options.add_argument(flag)
            browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
        elif name == "firefox":
            options = webdriver.FirefoxOptions()
            options.binary_location = program
            options.add_argument("-headless")
            options.set_preference("media.cubeb.force_mock_context", True)  # for want of speakers
            browser = webdriver.Firefox(options, webdriver.FirefoxService(driver))
        else:
            environment = os.environ | {"DISPLAY": stack.enter_context(_display(program))}
            service = webdriver.WebKitGTKService(driver, env=environment)
            browser = webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)
        browser.command_executor.client_config.timeout = 120  # WebKit's would wait for ever
        stack.callback(browser.quit)
        yield browser


@contextmanager
def _display(program):
    """WebKit has no headless mode."""
    command = [program, "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


class Tab:
    """A page in any of the browsers."""

    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        self.value("window.faults = [], onerror = (message) => faults.push(message), 0")

    def value(self, expression):
        return self.browser.execute_script(f"return ({expression})")

    def until(self, expression):
        wait = WebDriverWait(self.browser, 60, 0.05)
        return wait.until(lambda _: self.value(expression), expression)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return [" ".join(text.split()) for text in self.browser.execute_script(script, selector)]

    def press(self, *keys):
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()
