"""A real PostgreSQL and a real S3 server on loopback. As a program, it runs a command beside both."""

import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .waiting import wait_until

POSTGRES_PROGRAMS = Path("/usr/lib/postgresql/15/bin")
WEED = Path(__file__).resolve().parents[3] / "build/seaweedfs/bin/weed"
SKIPPED = 77


def free_ports(count):
    """For programs that must be told their ports. No client's connection takes one of these meanwhile."""
    first_ephemeral = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().randrange(10_000, first_ephemeral)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


class Postgres:
    """With its default settings. The user `glovebox` owns each database, and is no superuser."""

    password = "made-up password: 7'a"

    def __init__(self):
        # It refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="glovebox-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.port,), self.numbers = free_ports(1), itertools.count()

    def __enter__(self):
        access = ["--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256"]
        self.run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", *access, "data")
        self.start()
        self.sql(f"CREATE USER glovebox PASSWORD $${self.password}$$")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _options(self):
        environment = {"PGHOST": str(self.folder), "PGPORT": str(self.port), "PGUSER": "admin"}
        return {"cwd": self.folder, "env": environment, "user": self.user}

    def run(self, program, *arguments):
        command = [POSTGRES_PROGRAMS / program, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, **self._options())
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def start(self):
        command = [POSTGRES_PROGRAMS / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", self.folder]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command, stderr=log, **self._options())
        probe = [POSTGRES_PROGRAMS / "pg_isready", "--quiet", "--dbname=postgres"]
        wait_until(lambda: subprocess.run(probe, **self._options()).returncode == 0, "PostgreSQL is up", 60)

    def stop(self, crashes=False):
        self.process.send_signal(signal.SIGQUIT if crashes else signal.SIGINT)
        self.process.wait(60)

    def sql(self, statement, database="postgres"):
        return self.run("psql", "--no-psqlrc", "--no-align", "--tuples-only", "-d", database, "-c", statement)

    def new_database(self):
        name = f"glovebox{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER glovebox")
        return name

    def url_of(self, database, port=None):
        return f"postgresql://glovebox@127.0.0.1:{port or self.port}/{database}"


class S3:
    """SeaweedFS, which checks each request's signature. It has one bucket."""

    bucket, access_key, secret_key = "glovebox", "MADEUPACCESSKEY", "made/up+secret0123456789"

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="glovebox-s3-"))
        services = [
            f"-{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        self.ports = dict(zip(services, free_ports(len(services)), strict=True))
        self.port = self.ports["-s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        options = [f"{name}={port}" for name, port in self.ports.items()]
        options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3", "-s3.port.iceberg=0"]
        options += ["-filer.localSocket=filer", "-s3.localSocket=s3", "-master.telemetry=false"]
        options += [
            "-master.peers=none",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-volume.minFreeSpace=0",
        ]
        keys = {"AWS_ACCESS_KEY_ID": self.access_key, "AWS_SECRET_ACCESS_KEY": self.secret_key}
        keys["WEED_MASTER_VOLUME_GROWTH_COPY_1"] = "1"  # each further volume would take 2.5 s
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [WEED, "server", *options],
                cwd=self.folder,
                env=keys | {"HOME": str(self.folder)},
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(lambda: self._put(""), "the bucket is made", 90)
            wait_until(lambda: self._put("first", "bytes"), "the bucket takes objects", 90)
            # SeaweedFS holds an early write for 13 s, which is longer than a gateway waits for one answer.
            wait_until(lambda: self._put("folder/0/second", "x" * 32), "it takes one in a folder", 90)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def _put(self, name, body=""):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{self.access_key}:{self.secret_key}"]
        request = ["-X", "PUT", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary", body]
        command = [
            "curl",
            "--silent",
            "--fail",
            "--max-time",
            "20",
            *signing,
            *request,
            f"{self.url}/{self.bucket}/{name}",
        ]
        return subprocess.run(command, env={"PATH": os.defpath}, capture_output=True).returncode == 0


def main(command):
    if not WEED.exists() and not os.environ.get("CI"):
        print("There is no S3 server. scripts/install-s3-server installs one.")
        return SKIPPED
    with Postgres() as postgres, S3() as s3:
        servers = {
            "TEST_POSTGRES_URL": postgres.url_of(postgres.new_database()),
            "TEST_POSTGRES_PASSWORD": postgres.password,
            "TEST_S3_URL": s3.url,
            "TEST_S3_CREDENTIALS": f"{s3.access_key}:{s3.secret_key}",
        }
        return subprocess.run(command, env=servers).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
