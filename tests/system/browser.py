"""Opens a recording's page in Chromium, and uses it as a reader would."""

import json
from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from harness import BUILD, rubato, run

MOST_TABS = 80

# From a copy, since Chromium warns about reading one canvas twice.
PIXELS = """
const canvas = document.querySelector(arguments[0]);
const copy = new OffscreenCanvas(1, canvas.height).getContext("2d");
copy.drawImage(canvas, -Math.floor(arguments[1] * canvas.width), 0);
return Array.from(copy.getImageData(0, 0, 1, canvas.height).data);
"""


def generate(*options, name="job.rubato"):
    """See tests/generator/large_job.c for what the job does."""
    run([BUILD / "tests" / "generate-recording", *options, name])
    return name


class Page:
    def __init__(self, driver, recording):
        self.driver = driver
        self.path = Path("page.html").resolve()
        rubato("report", recording, "--html", self.path)
        driver.get("about:blank")
        self.complaints(), self.requests()
        driver.get(self.path.as_uri())

    def settle(self):
        """Plots are drawn in the frame after a change of size."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.driver.execute_async_script(script)

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        addresses = [event["params"]["request"]["url"] for event in sent]
        return [address for address in addresses if not address.startswith("data:")]

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """What is visible of it."""
        return self.one(selector).text

    def shows(self, selector):
        return self.driver.execute_script(
            "return arguments[0].checkVisibility()", self.one(selector)
        )

    def texts(self, selector):
        """Also of what is hidden."""
        script = "return Array.from(document.querySelectorAll(arguments[0]), e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def button(self, label, within="body"):
        return self.one(within).find_element(By.XPATH, f".//button[.='{label}']")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def has_focus(self, selector):
        return self.driver.execute_script(
            "return document.activeElement.matches(arguments[0])", selector
        )

    def tab_to(self, selector):
        for _ in range(MOST_TABS):
            self.press(Keys.TAB)
            if self.has_focus(selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def pointer_at(self, selector, across, down, actions=None):
        """Actions that move to a point of an element, given as shares of its size."""
        target = self.one(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        x, y = target.size["width"] * (across - 0.5), target.size["height"] * (down - 0.5)
        actions = actions or ActionChains(self.driver, duration=0)
        return actions.move_to_element_with_offset(target, round(x), round(y))

    def hover(self, selector, across, down):
        """Returns the tooltip."""
        self.pointer_at(selector, across, down).perform()
        self.settle()
        return self.text("#tooltip")

    def pixels(self, selector, across):
        """The colours down one line of a canvas."""
        values = iter(self.driver.execute_script(PIXELS, selector, across))
        return list(zip(values, values, values, values))
