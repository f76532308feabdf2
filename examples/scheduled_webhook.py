"""Reads a price each weekday at 7, and receives the results: scheduled_webhook.py URL

The gateway must be able to reach this program at 127.0.0.1. See the README beside it.
"""

import base64
import secrets
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from pydantic import BaseModel
from standardwebhooks import Webhook, WebhookVerificationError

from glovebox import Glovebox, Run

SECRET = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
seen: set[str] = set()


class Offer(BaseModel):
    price: float


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 1 << 24))
        try:
            message = Webhook(SECRET).verify(body, dict(self.headers))
        except WebhookVerificationError:
            return self.send_error(401)
        # A message can arrive twice.
        if message["type"].startswith("run.") and self.headers["webhook-id"] not in seen:
            seen.add(self.headers["webhook-id"])
            run = Run[Offer].model_validate(message["data"])
            print(
                f"The price is {run.output.price}." if run.output else f"{run.status}: {run.error}",
                flush=True,
            )
        self.send_response(204)
        self.end_headers()


with Glovebox() as glovebox, HTTPServer(("127.0.0.1", 0), Receiver) as server:
    task = glovebox.tasks.put(
        "price-watch",
        {
            "steps": [
                {"intent": "read the price", "url": sys.argv[1], "output_schema": Offer.model_json_schema()}
            ],
            "schedule": {"cron": "0 7 * * 1-5", "time_zone": "Europe/Oslo"},
            "webhook": {"url": f"http://127.0.0.1:{server.server_port}/", "secret": SECRET},
        },
    )
    try:
        print(f"One run starts now, and the next at {task['next_run_at']}. Ctrl-C ends this.", flush=True)
        glovebox.runs.start("price-watch")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
    finally:
        glovebox.tasks.delete("price-watch")
