"""Each client, installed outside the checkout from a built package and from a git URL."""

import json
import shutil
import subprocess
import sys

import pytest

from console.driving import chromium
from harness.gateway import OWNER_KEY, ROOT
from sdk.programs import HERE, NODE, TYPESCRIPT, output_of, script_the_tour

pytestmark = [pytest.mark.extended, pytest.mark.timeout(600)]


def run(*command, folder):
    """With this machine's environment, which says where packages come from."""
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as one commit, so that changes which are not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for arguments in ["init"], ["add", "--all"], ["commit", "--message", "The work tree"]:
        output_of(*git, *arguments, folder=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package(repository, gateway, model, tmp_path, source):
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv", folder=tmp_path)
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-d", tmp_path, folder=repository / "sdk/python")
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+file://{repository}#subdirectory=sdk/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", package, folder=tmp_path)
    shutil.copy(HERE / "tour.py", tmp_path)
    script_the_tour(model)
    assert output_of(python, "tour.py", folder=tmp_path, url=gateway.url) == "owner\n"

    (tmp_path / "wrong.py").write_text(
        "from glovebox import AsyncGlovebox, Glovebox\n"
        "Glovebox().run('look', link='example.com')\n"
        "Glovebox().run('count', output=int).output.upper()\n"
        "AsyncGlovebox().sessions.create().session_id\n"
    )
    mypy = sys.executable, "-m", "mypy", "--strict", "--python-executable", python
    report = output_of(*mypy, "tour.py", "wrong.py", folder=tmp_path, status=1)
    places = {line.partition(": error")[0] for line in report.splitlines() if ": error" in line}
    assert places == {"wrong.py:2", "wrong.py:3", "wrong.py:4"}, report


@pytest.fixture(scope="module", params=["tarball", "git"])
def project(request, needs_node, repository, tmp_path_factory):
    """A user's project, with the JavaScript package installed."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    package = f"git+file://{repository}"
    if request.param == "tarball":
        package = output_of("npm", "pack", "--silent", repository, folder=folder).strip()
    output_of("npm", "install", "--offline", "--no-audit", "--no-update-notifier", package, folder=folder)
    for name in "tour.js", "consumer.ts":
        shutil.copy(HERE / name, folder)
    return folder


def test_the_javascript_package_in_node(project, gateway, model):
    script_the_tour(model)
    assert output_of(NODE, "tour.js", folder=project, url=gateway.url) == "owner\n"
    held = {path.name for path in (project / "node_modules/glovebox-client").iterdir()}
    assert held == {"LICENSE", "README.md", "package.json", "sdk", "web"}


def test_the_javascript_package_in_chromium(project, own_gateway, model, site, tmp_path):
    package = project / "node_modules/glovebox-client"
    entry = json.loads((package / "package.json").read_text())["exports"]["."]["default"]
    site.scripts = {f"/{file.relative_to(package)}": file.read_text() for file in package.rglob("*.js")}
    site.scripts["/tour.js"] = (project / "tour.js").read_text()
    site.pages["/"] = (
        f'<script type="importmap">{json.dumps({"imports": {"glovebox-client": entry}})}</script>'
    )
    script_the_tour(model)
    with (
        own_gateway(settings={"server.allowed_origins": [site.url]}) as gateway,
        chromium(tmp_path) as browser,
    ):
        page = browser.new_page()
        page.goto(site.url)
        tour = "async (arguments_) => (await import('/tour.js')).tour(...arguments_)"
        assert page.evaluate(tour, [gateway.url, OWNER_KEY]) == "owner"


@pytest.mark.parametrize("module", ["nodenext", "preserve"])
def test_the_javascript_packages_types(project, module):
    options = "--noEmit", "--strict", "--target", "es2022", "--module", module
    assert output_of(NODE, TYPESCRIPT / "bin/tsc", *options, "consumer.ts", folder=project) == ""
