"""A headless Firefox that notes every request and console message."""

import os
import sys
from pathlib import Path

from selenium import webdriver

# Every pair of lines of text that overlap, and any that leaves the page.
COLLISIONS = """
const boxes = [], found = [], range = document.createRange();
const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (walker.nextNode()) {
  const node = walker.currentNode;
  range.selectNodeContents(node);
  for (const box of node.data.trim() ? range.getClientRects() : []) {
    const outside = box.left < 0 || box.right > document.documentElement.clientWidth;
    if (outside && !node.parentElement.closest('.scroll')) found.push([node.data]);
    for (const [other, text] of boxes) {
      const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
      const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
      if (across > 1 && down > 3) found.push([node.data, text]);
    }
    boxes.push([box, node.data]);
  }
}
return found;
"""


class Browser:
    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.add_argument("--headless")
        options.enable_bidi = True
        options.binary_location = f"{sys.prefix}/bin/FirefoxApp/firefox"
        libraries = os.environ | {"LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
        service = webdriver.FirefoxService(f"{sys.prefix}/bin/geckodriver", env=libraries)
        self.driver = webdriver.Firefox(options, service)
        self.messages, self.requests = [], []
        self.driver.script.add_console_message_handler(self.messages.append)
        self.driver.script.add_javascript_error_handler(self.messages.append)
        self.driver.network.add_event_handler("before_request_sent", self.requests.append)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def open(self, path, width, height=900):
        self.messages.clear()
        self.requests.clear()
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )
        self.driver.get(path if str(path).startswith("http") else Path(path).resolve().as_uri())

    def urls(self):
        return [event["request"]["url"] for event in self.requests]

    def run(self, script):
        return self.driver.execute_script(script)
