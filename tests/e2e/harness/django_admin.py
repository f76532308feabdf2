"""Django's admin for a table that would take the same row twice, and a batch into it."""

import itertools
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

from . import model_rules
from .model import Reply, call, click
from .waiting import wait_until

USER, PASSWORD = "ada", "made-up-4471"
CUSTOMERS = "/admin/shop/customer/"
FIELDS = ("name", "email", "city")
INTENT = "add the customer ${name} from ${city}, whose address is ${email}"
PROJECT = {
    "shop/__init__.py": "",
    "shop/models.py": """from django.db import models
class Customer(models.Model):
    name, email, city = models.CharField(max_length=80), models.EmailField(), models.CharField(max_length=80)
    def __str__(self):
        return self.name""",
    "urls.py": """from django.contrib import admin
from django.urls import path
from shop.models import Customer
admin.site.register(Customer, search_fields=["email"], list_display=["name", "email", "city"])
urlpatterns = [path("admin/", admin.site.urls)]""",
    "settings.py": """SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF = "made up", ["127.0.0.1"], "urls"
STATIC_URL, WHITENOISE_USE_FINDERS, DEFAULT_AUTO_FIELD = "/static/", True, "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db",
    "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"}}}
INSTALLED_APPS = ["shop"] + ["django.contrib." + name
    for name in "admin auth contenttypes sessions messages staticfiles".split()]
MIDDLEWARE = ["whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": ["django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages"]}}]""",
}


class DjangoAdmin:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def query(self, statement):
        with closing(sqlite3.connect(self.folder / "shop.db", isolation_level=None, timeout=60)) as database:
            return database.execute(statement).fetchall()

    def customers(self):
        return [
            dict(zip(FIELDS, row, strict=True))
            for row in self.query("SELECT name, email, city FROM shop_customer ORDER BY email")
        ]

    def count(self):
        return self.query("SELECT count(*) FROM shop_customer")[0][0]


@contextmanager
def django_admin(folder):
    (folder / "shop").mkdir(parents=True)
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    options = {
        "cwd": folder,
        "env": {"DJANGO_SETTINGS_MODULE": "settings", "DJANGO_SUPERUSER_PASSWORD": PASSWORD},
    }
    for words in (
        "migrate --run-syncdb",
        f"createsuperuser --noinput --username {USER} --email a@example.com",
    ):
        subprocess.run(
            [sys.executable, "-m", "django", *words.split()], check=True, capture_output=True, **options
        )
    log = folder / "log"
    serve = "-m gunicorn --bind 127.0.0.1:0 --threads 8 django.core.wsgi:get_wsgi_application()"
    with (
        log.open("w") as output,
        subprocess.Popen([sys.executable, *serve.split()], stderr=output, **options) as server,
    ):
        try:
            yield DjangoAdmin(
                folder,
                wait_until(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()), "Django listens")[0],
            )
        finally:
            server.send_signal(signal.SIGINT)


def made_up_customers(count):
    names = itertools.cycle(["Ada Berg", "Bo O'Neil", "Åse Lund", "Cy Tanaka", "Di de Vries"])
    cities = itertools.cycle(["Oslo", "São Paulo", "Kyoto"])
    return [
        {"name": f"{next(names)} {at}", "email": f"c{at:06}@example.com", "city": next(cities)}
        for at in range(count)
    ]


def filling(**values):
    return call(
        "browser_fill",
        fields=[{"target": target.title(), "value": value} for target, value in values.items()],
    )


class Clerk:
    """A scripted model that sees only its request. After the first, it looks for a row before adding it."""

    def __init__(self, url):
        self.url, self.is_new = url, True

    def __call__(self, request):
        texts = [
            "\n".join(block.get("text", "") for block in model_rules.all_blocks([message]))
            for message in request["messages"]
        ]
        name, city, email = re.findall(
            r'add the customer "(.*?)" from "(.*?)", whose address is "(.*?)"', "\n".join(texts)
        )[-1]
        enter = [filling(name=name, email=email, city=city), click("Save")]
        if self.is_new:
            self.is_new = False
            return Reply(*enter)
        is_answer = any(
            block["type"] == "tool_result" for block in model_rules.all_blocks(request["messages"][-1:])
        )
        if is_answer and f"?q={email}" in texts[-1] and re.search(r"\b0 results", texts[-1]):
            return Reply(call("browser_navigate", url=f"{self.url}{CUSTOMERS}add/"), *enter)
        if is_answer and (
            re.search(rf"{re.escape(name)}\b.*was added", texts[-1], re.S) or "1 result" in texts[-1]
        ):
            return Reply("It is in.")
        return Reply(call("browser_navigate", url=f"{self.url}{CUSTOMERS}?q={email}"))


def save_task(gateway, application, **fields):
    """Signs in once, and saves the task `add-customer` with that login."""
    sign_in = f'fill Username with "{USER}" and fill Password with "{PASSWORD}" and click "Log in"'
    done = gateway.run(sign_in, "completed", url=f"{application.url}/admin/", profile="shop")
    gateway.suspend(done["session_id"])
    task = {
        "parameters": {"properties": dict.fromkeys(FIELDS, {"type": "string"}), "required": FIELDS},
        "steps": [{"intent": INTENT, "url": f"{application.url}{CUSTOMERS}add/"}],
        "profile": "shop",
    }
    gateway.http.put("/api/tasks/add-customer", json=task | fields).raise_for_status()


def enter_with_kills(gateway, application, customers, concurrency, kills):
    """Runs the batch to its end, with the kills spread evenly over it, and gives its rows."""
    started = gateway.http.post(
        "/api/tasks/add-customer/batches", json=customers, params={"concurrency": concurrency}
    )
    path = f"/api/batches/{started.raise_for_status().json()['batch_id']}"
    for kill in range(1, kills + 1):
        wanted = len(customers) * kill // (kills + 1)
        wait_until(lambda wanted=wanted: application.count() >= wanted, f"{wanted} rows are in", 600)
        gateway.restart(signal.SIGKILL)
    while gateway.http.get(path, params={"wait_s": 60}).json()["status"] == "running":
        pass
    return gateway.items(f"{path}/results")


def rows_that_asked_uncut(gateway, rows):
    """The numbers of those that called the model, though no crash came in their turn."""

    def was_cut(row):
        turns = {step["turn_id"] for step in row["steps"]}
        return any(
            event.name == "resumed" and event.data["turn_id"] in turns
            for event in gateway.events(row["session_id"])
        )

    return [row["row"] for row in rows if row["usage"]["model_calls"] and not was_cut(row)]
