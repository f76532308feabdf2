"""Installed, away from the checkout."""

import re
import subprocess

import pytest

from harness.clean_machine import clean_machine, run_the_sample_on_the_package
from harness.gateway import BUILD, DEMO_URL, ROOT

SAMPLE = 'fill Name with "Ada" and click Submit'


def test_cmake_install_keeps_to_its_prefix_and_runs(own_gateway, tmp_path):
    prefix = tmp_path / "prefix"
    printed = subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True, text=True
    ).stdout
    assert all(path.startswith(str(prefix)) for path in re.findall(r"Installing: (.*)", printed))
    assert (prefix / "share/glovebox/extension/manifest.json").exists()
    assert (prefix / "share/glovebox/extension/adapter/page_script.generated.js").exists()
    gateway = own_gateway()
    gateway.program = prefix / "bin/glovebox"
    with gateway:
        gateway.run(SAMPLE, "completed", url=DEMO_URL)


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_the_deb_installs_on_a_clean_machine_and_runs_the_sample(needs_docker, tmp_path):
    subprocess.run(
        ["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True, capture_output=True
    )
    (package,) = tmp_path.glob("*.deb")
    with clean_machine() as machine:
        machine.copy_in(package, "/tmp/glovebox.deb")
        machine.run("apt-get update -qq && apt-get install -y -qq --no-install-recommends /tmp/glovebox.deb")
        run_the_sample_on_the_package(machine)
        assert "%PDF" in machine.run(f"cd /tmp && glovebox pdf {DEMO_URL} && head -c 4 page.pdf")

        machine.run("echo '# mine' >>/etc/glovebox/glovebox.toml && dpkg -i /tmp/glovebox.deb")
        assert "# mine" in machine.run("cat /etc/glovebox/glovebox.toml")
        machine.run(
            "dpkg --purge glovebox && test ! -e /usr/bin/glovebox -a -s /var/lib/glovebox/glovebox.db"
        )


def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "deploy/debian/glovebox.service").read_text()
    (tmp_path / "glovebox.service").write_text(unit.replace("/usr/bin/glovebox", str(BUILD / "glovebox")))
    result = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "glovebox.service"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "glovebox.service" not in result.stderr
