"""The settings and secrets that a build takes. It cannot list them, so a new one needs a sample here."""

import json
import re
import subprocess

from harness.gateway import BUILD

TIER = {
    "requests_per_minute": 600,
    "max_sessions": 10,
    "max_streams": 100,
    "tokens_per_day": 1_000_000,
    "tokens_per_month": 10_000_000,
    "usd_per_day": 2.5,
    "usd_per_month": 25.5,
    "max_steps": 20,
    "timeout_s": 90.5,
    "max_cost_usd": 0.5,
}
# A tuple holds each of a setting's choices. No address here is ever connected to.
SAMPLES = {
    "server": {
        "listen": "127.0.0.1:0",
        "data_dir": "~/data",
        "secrets_dir": "~/secrets",
        "allowed_origins": ["https://app.example.com"],
        "allow_extension": False,
        "trusted_proxies": ["10.0.0.0/8"],
        "public_url": "https://example.com/glovebox",
        "base_path": "/glovebox",
        "tls_certificate": "tls.crt",
        "tls_key": "tls.key",
        "max_connections": 100,
        "drain_s": 0.5,
        "log_level": ("info", "debug", "warning", "error"),
        "log_format": ("text", "json"),
    },
    "storage": {"sync": ("normal", "full"), "retention_s": 86400},
    "model": {
        "default": "local/small",
        "fallback": ["claude-opus-5-6"],
        "instructions": "Brief.",
        "max_tokens": 4000,
        "context_tokens": 50000,
        "max_retries": 2,
        "stall_s": 30.5,
    },
    "providers.local": {
        "url": "https://models.example.com/v1",
        "api": ("openai", "anthropic"),
        "vision": False,
        "max_tokens": 2000,
        "context_tokens": 8000,
    },
    "prices.small": {"input": 1.5, "output": 7.5, "cache_read": 0.1, "cache_write": 2},
    "sandbox": {
        "backend": ("bubblewrap", "auto", "docker", "kubernetes"),
        "image": "glovebox-sandbox:mine",
        "warm": 0,
        "max": 4,
        "max_tabs": 8,
        "queue": 2,
        "queue_s": 30.5,
        "idle_s": 60.5,
        "max_resumes": 1,
        "memory_mb": 2048,
        "cpus": 1.5,
        "max_processes": 256,
        "docker_socket": "/nowhere/docker.sock",
        "chromium": "/usr/bin/false",
        "full_chromium": "/usr/bin/false",
        "agent": "/usr/bin/false",
        "claude_code": "/nowhere/claude",
    },
    "browser": {
        "display": ("headless", "full"),
        "locale": "nb-NO",
        "time_zone": "Europe/Oslo",
        "proxy": "oslo",
    },
    "browser.viewport": {"width": 800, "height": 600},
    "browser.geolocation": {"latitude": 59.9, "longitude": 10.7},
    "proxies.oslo": {"url": "http://oslo.example.com:3128"},
    "kubernetes": {
        "url": "https://cluster.example.com:6443",
        "token_file": "token",
        "ca_file": "tls.crt",
        "namespace": "boxes",
        "door_host": "192.0.2.1",
        "door_bind": "192.0.2.1",
        "door_port": 9788,
        "probe_port": 9789,
        "accept_open_network": True,
        "owner": "gateway/1234",
        "request_cpus": 0.25,
        "request_memory_mb": 512,
        "runtime_class": "gvisor",
        "node_selector": ["pool=boxes"],
        "tolerations": ["boxes"],
        "image_pull_secrets": ["registry"],
        "seccomp_profile": "glovebox.json",
        "start_s": 60.5,
        "deadline_s": 3600,
    },
    "egress": {"allow": ["*", "example.com:443"], "allow_private": ["10.0.0.0/8"], "localhost": "192.0.2.1"},
    "network": {
        "proxy": "http://proxy.example.com:3128",
        "no_proxy": ["example.com"],
        "ca_file": "~/secrets/tls.crt",
    },
    "approvals": {"timeout_s": 60.5, "risky_names": ["launch"]},
    "limits": TIER
    | {"failed_sign_ins_per_minute": 5, "audit_entries": 100, "file_mb": 8, "workspace_mb": 64},
    "tiers.gold": TIER,
}
CHOICES = {
    f"{section}.{key}": sample if isinstance(sample, tuple) else (sample,)
    for section, samples in SAMPLES.items()
    for key, sample in samples.items()
}
# A gateway starts with these. No sandbox can, as its programs fail.
EVERY_SETTING = {key: choices[0] for key, choices in CHOICES.items()}
SECRETS = (
    "anthropic_api_key",
    "local_api_key",
    "proxy_credentials",
    "oslo_proxy_credentials",
    "owner_key",
    "storage_key",
    "jwt_secret",
)


def facts(home):
    """`home` has had a gateway with EVERY_SETTING."""

    def glovebox(*arguments, changes=None, **variables):
        config = home / "samples.toml"
        config.write_text(
            "".join(
                f"{key} = {json.dumps(value)}\n" for key, value in (EVERY_SETTING | (changes or {})).items()
            )
        )
        line = [BUILD / "glovebox", *arguments, "--config", config]
        return subprocess.run(
            line, env={"HOME": str(home), **variables}, capture_output=True, text=True, timeout=60
        )

    # A backup reads the whole config, and starts no backend.
    for number in range(max(map(len, CHOICES.values()))):
        chosen = {key: choices[number % len(choices)] for key, choices in CHOICES.items()}
        backup = glovebox("backup", home / f"backup{number}", changes=chosen)
        assert backup.returncode == 0, backup.stderr
        yield from ((key, "=" + json.dumps(value, separators=",:")) for key, value in chosen.items())

    # No setting may hold a key, and no secret two lines. The refusal shows that the value was read.
    for key in CHOICES:
        variable = "GLOVEBOX_" + re.sub(r"\W", "_", key).upper()
        refusal = glovebox("backup", home / "refused", **{variable: "sk-made-up-and-like-a-key"}).stderr
        if f"{variable}: the value of {key} " in refusal:
            yield key, variable
    # The secrets are read before this file, which stops a gateway that has passed over one.
    no_start = {"network.ca_file": "/nowhere/ca.pem"}
    for name in SECRETS:
        variable, file = f"GLOVEBOX_SECRET_{name.upper()}", home / "secrets" / name
        if variable in glovebox("serve", changes=no_start, **{variable: "two\nlines"}).stderr:
            yield f"secret {name}", variable
        file.write_text("two\nlines")
        if f"{file} holds several lines" in glovebox("serve", changes=no_start).stderr:
            yield f"secret {name}", "file"
        file.unlink()
