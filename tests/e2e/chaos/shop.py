"""A site that counts its orders, and a model that places them with care."""

import re
import socket
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from harness import model_rules
from harness.model import Model, Reply, call, click, fill
from harness.site import Site

ANSWER_TIME_S = 0.15
TOKEN_TIME_S = 0.004


class Shop(Site):
    """An order counts as it arrives, and is answered a little later, as a real one is."""

    def __init__(self):
        super().__init__()
        self.pages = {"/order": self._form, "/submit": self._take_order, "/status": self._status}

    @property
    def orders(self):
        """How often each order came, by its number and the item that was filled in."""
        return Counter((order["number"], order.get("item")) for order in self.submissions)

    def _form(self, visit):
        return f"""<title>Order form</title><form method=post action=/submit>
            <input type=hidden name=number value={_number_in(visit)}>
            <label>Item <input name=item></label><button>Submit</button></form>"""

    def _take_order(self, _):
        time.sleep(ANSWER_TIME_S)
        return "<title>Order received</title>"

    def _status(self, visit):
        is_there = any(number == _number_in(visit) for number, _ in self.orders)
        return f"<title>Order {'received' if is_there else 'unknown'}</title>"


def _number_in(visit):
    return dict(parse_qsl(urlsplit(visit.path).query))["number"]


class Buyer(Model):
    """Knows only what each request tells it. It looks at the site before it repeats an unknown outcome."""

    SMALL_TALK = "say hello"

    def __init__(self, shop):
        self.shop, self.streaming = shop, set()
        super().__init__()

    def before_event(self, connection):
        self.streaming.add(connection)
        time.sleep(TOKEN_TIME_S)

    def shutdown_request(self, request):
        self.streaming.discard(request)
        super().shutdown_request(request)

    def cut_connections(self):
        """Gives whether there was one."""
        connections = list(self.streaming)
        for connection in connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        return bool(connections)

    def next_step(self, request):
        self.requests.clear()
        blocks = list(model_rules.all_blocks(request["messages"]))
        if any(block.get("text") == self.SMALL_TALK for block in blocks):
            return Reply("Hello.")
        asked = [re.fullmatch(r"order number (\w+)", block.get("text", "")) for block in blocks]
        number = [match[1] for match in asked if match][-1]
        begins = next(at for at, match in enumerate(asked) if match and match[1] == number)
        is_in_doubt, title = False, ""
        # The page that came with the request is just before it.
        for block in blocks[max(0, begins - 4) :]:
            words = block.get("text", "")
            if words.startswith("<page>") or not words.startswith("<"):
                title = (
                    re.findall(r'Title: "(.*)"', words) or ["" if words.startswith("<page>") else title]
                )[-1]
        for block in blocks[begins:]:
            words = block.get("text", "")
            if 'Title: "Order received"' in words:
                return Reply(f"Order {number} has been placed, and the shop has confirmed it.")
            is_in_doubt = "outcome is unknown: " in words or (is_in_doubt and "Order unknown" not in words)
        if is_in_doubt:
            return Reply(
                "I will check.", call("browser_navigate", url=f"{self.shop.url}/status?number={number}")
            )
        if title != "Order form":
            return Reply(
                "I will open the form.",
                call("browser_navigate", url=f"{self.shop.url}/order?number={number}"),
            )
        return Reply("I will fill in the form and send it.", fill("Item", f"item {number}"), click("Submit"))
