"""Drives a headless Chromium through its debugging pipe, with real clicks and keys."""

import json
import os
import select
import shutil
import subprocess

CHROMIUM = os.environ.get("NACRE_CHROMIUM") or shutil.which("chromium")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--disable-dev-shm-usage", "--remote-debugging-pipe"]
KEY_CODES = {"Enter": 13, "Tab": 9, "Escape": 27}
PATIENCE_S = 60


class Browser:
    """One tab. `problems` gathers its scripts' errors, and requests that leave the file."""

    def __init__(self, folder, width=1440, height=900):
        # Chromium reads descriptor 3 and writes to 4. As root it has no sandbox.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", CHROMIUM, *FLAGS,
             *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={folder}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread = b""
        self.sent = 0
        self.session = {}
        self.events = []
        self.problems = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Page", "Network", "Log"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "Chromium is stuck"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        self.events.append(event)
        if event == "Runtime.exceptionThrown":
            self.problems.append(details["exceptionDetails"]["exception"]["description"])
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.problems.append(details["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            if not details["request"]["url"].startswith(("file:", "data:")):
                self.problems.append(details["request"]["url"])
        return message

    def send(self, method, **parameters):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, url):
        for address in ("about:blank", url):
            self.events.clear()
            self.send("Page.navigate", url=address)
            while "Page.loadEventFired" not in self.events:
                self.receive()

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, (answer["result"], self.problems)
        return answer["result"].get("value")

    def wait_for(self, condition):
        self.evaluate(f"(async () => {{ while (!({condition})) "
                      "await new Promise((done) => setTimeout(done, 10)); })()")

    def texts(self, selector):
        """Of each element that matches, with its white space made single spaces."""
        found = self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.innerText)")
        return [" ".join(text.split()) for text in found]

    def box(self, selector, text=""):
        """Left, top, width and height of the first such element that holds the text."""
        return self.evaluate(f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find((e) => e.textContent.includes({json.dumps(text)}));
            element.scrollIntoView({{block: "nearest"}});
            const box = element.getBoundingClientRect();
            [box.left, box.top, box.width, box.height]; }}""")

    def mouse(self, kind, x, y, **more):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click_at(self, x, y, count=1):
        for click in range(count):
            for kind in ("Pressed", "Released"):
                self.mouse(kind, x, y, button="left", clickCount=click + 1)

    def click(self, selector, text=""):
        left, top, width, height = self.box(selector, text)
        self.click_at(left + width / 2, top + height / 2)

    def drag(self, x, y, distance):
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        self.mouse("Moved", x + distance, y, button="left", buttons=1)
        self.mouse("Released", x + distance, y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            for kind in ("keyDown", "keyUp"):
                self.send("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def type(self, selector, text):
        """Replaces what a field holds."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus();"
                      "document.activeElement.select()")
        self.send("Input.insertText", text=text)
