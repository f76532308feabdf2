"""Config, secrets and bodies as editors and shells save them."""

import json
import re
import subprocess

import pytest

from harness.gateway import DEMO_URL, OWNER_KEY
from operating.certificates import Authority

SAVINGS = {
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE with no BOM": lambda text: text.encode("utf-16-be"),
    "stray spaces": lambda text: f" \t\n{text}  \n\n".encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_each_file_gives_what_a_clean_one_does(own_gateway, model, saving):
    save = SAVINGS[saving]
    settings = {
        "model.instructions": "Sei höflich.",
        "server.tls_certificate": "tls.crt",
        "server.tls_key": "tls.key",
    }
    gateway = own_gateway(settings=settings)
    Authority().issue(gateway.secrets_dir)
    config = gateway.write_config()
    for file in [config, *gateway.secrets_dir.iterdir()]:
        file.write_bytes(save(file.read_text().replace("\\u00f6", "ö")))
    gateway.write_config = lambda: config
    model.script("Hello.")
    body = json.dumps({"intent": "grüß Zoë 🙂", "url": DEMO_URL}, ensure_ascii=False, indent=1)
    with gateway:
        assert gateway.http.post("/run", content=save(body)).json()["text"] == "Hello."
    sent = json.dumps(model.requests, ensure_ascii=False)
    assert "grüß Zoë 🙂" in sent
    assert "Sei höflich." in sent


@pytest.mark.parametrize("shape", ['"{}"', "'{}' ", "“{}”", "\u00a0{}\u200b"])
def test_quotes_and_padding_around_a_value_are_dropped(own_gateway, model, shape):
    environment = {
        "GLOVEBOX_SANDBOX_WARM": "0",
        "GLOVEBOX_SECRET_ANTHROPIC_API_KEY": model.key,
        "GLOVEBOX_EGRESS_ALLOW": "a.example,b.example",
    }
    gateway = own_gateway(
        settings={"sandbox.backend": " bubblewrap "},
        environment={name: shape.format(value) for name, value in environment.items()},
    )
    (gateway.secrets_dir / "owner_key").write_text(shape.format(OWNER_KEY))
    model.script("Hello.")
    with gateway:
        gateway.acting_as(f'"{OWNER_KEY}"').run("hi", "completed")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("'{intent:hi}'", "The shell has changed its quotes"),
        ("{intent: hi}", "The shell has changed its quotes"),
        ("{“intent”: “hi”}", "curly quotes"),
        ('{"intent":\u00a0"hi"}', "no-break space"),
        ('{"intent": "grüß"}'.encode("cp1252"), "not valid UTF-8 at byte 14"),
    ],
)
def test_a_body_that_cannot_be_read_is_told_why(gateway, body, words):
    assert words in gateway.refusal("POST", "/run", content=body)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("glovebox.toml", "[sandbox]\nbackend = “docker”".encode(), "line 2.*curly quotes"),
        ("glovebox.toml", b"[sandbox]\nbackend = docker", "line 2.*double quotes"),
        ("glovebox.toml", "[sandbox]\nwarm\u200b= 1".encode(), "line 2.*invisible character"),
        ("glovebox.toml", "# höflich".encode("cp1252"), "Save the file as UTF-8"),
        (
            "secrets/anthropic_api_key",
            b"ANTHROPIC_API_KEY=sk-made-up",
            "anthropic_api_key holds more than the key",
        ),
        ("secrets/anthropic_api_key", b'"sk-made-up', "a stray quote"),
        ("secrets/owner_key", b"sk-made-up\r\nand more", "owner_key holds several lines"),
    ],
)
def test_a_file_that_cannot_be_read_is_told_why(own_gateway, name, content, words):
    gateway = own_gateway()
    command = [gateway.program, "serve", "--config", gateway.write_config()]
    (gateway.folder / name).write_bytes(content)
    result = subprocess.run(
        command, env=gateway.environment, capture_output=True, text=True, errors="replace", timeout=30
    )
    assert result.returncode == 1
    assert re.search(words, result.stderr), result.stderr
    assert "sk-made-up" not in result.stderr
