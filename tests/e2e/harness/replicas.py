"""Gateways that share one PostgreSQL, behind nginx with the config in deploy/."""

import re
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from .gateway import ROOT, Gateway
from .stores import free_ports
from .waiting import wait_until

SHARED_SECRETS = {
    "storage_key": "a made-up storage key, 0123456789",
    "jwt_secret": "a made-up secret for the tokens, 0123456789",
}


class Cable:
    """The way to a port on loopback. While it is cut, nothing passes and nobody is told."""

    def __init__(self, goal_port, host="127.0.0.1"):
        self.goal_port, self.is_whole = goal_port, threading.Event()
        self.is_whole.set()
        self.listener = socket.create_server((host, 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_whole.clear()

    def mend(self):
        self.is_whole.set()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket()
                far.connect_ex(("127.0.0.1", self.goal_port))
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self.is_whole.wait()
                sink.sendall(data)
        self.is_whole.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()


def on_postgres(gateway, postgres, database, port=None):
    gateway.settings["storage.postgres"] = postgres.url_of(database, port)
    for name, secret in (SHARED_SECRETS | {"postgres_password": postgres.password}).items():
        (gateway.secrets_dir / name).write_text(secret + "\n")
    return gateway


def on_s3(gateway, s3, port=None):
    gateway.settings.pop("storage.files_dir", None)
    address = f"127.0.0.1:{port or s3.port}"
    direct = [*gateway.settings.get("network.no_proxy", ()), address]
    gateway.settings |= {"s3.url": f"http://{address}", "s3.bucket": s3.bucket, "network.no_proxy": direct}
    (gateway.secrets_dir / "s3_access_key").write_text(s3.access_key)
    (gateway.secrets_dir / "s3_secret_key").write_text(s3.secret_key)
    return gateway


class Replicas(Gateway):
    """To a test it is one gateway, whose requests go to its `members` in turn.

    With `has_cables`, each member has its own `cable` to the database.
    """

    def __init__(
        self, folder, postgres, count, backend="bubblewrap", model=None, settings=None, has_cables=False
    ):
        self.folder, self.backend = Path(folder), backend
        self.postgres, self.database = postgres, postgres.new_database()
        shared = {"storage.files_dir": str(self.folder / "files"), "server.trusted_proxies": ["127.0.0.1"]}
        self.members = []
        for at in range(count):
            member = Gateway(self.folder / f"replica{at}", backend, model, shared | (settings or {}))
            member.cable = Cable(postgres.port) if has_cables else None
            self.members.append(
                on_postgres(member, postgres, self.database, has_cables and member.cable.port)
            )
        first, self.balancer = self.members[0], None
        self.settings, self.data_dir, self.secrets_dir = first.settings, first.data_dir, first.secrets_dir

    def start(self):
        for member in self.members:
            member.start().keep_port()
        (port,) = free_ports(1)
        self._start_balancer(port)
        self.connect(f"http://127.0.0.1:{port}")
        return self

    def _start_balancer(self, port):
        site = (ROOT / "deploy/replicas/nginx.conf").read_text()
        site = site.replace("listen 8787", f"listen 127.0.0.1:{port}").replace("gateways:8787", "gateways")
        site = re.sub(r"resolver .*;", "", site)
        servers = "".join(
            f"server {member.settings['server.listen']} max_fails=0;" for member in self.members
        )
        uses = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{use}_temp_path {self.folder}/{use};" for use in uses)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {self.folder}/pid; events {{ worker_connections 8192; }}"
            f"http {{ access_log off; {scratch} upstream gateways {{ {servers} }}\n{site}}}"
        )
        command = ["/usr/sbin/nginx", "-e", self.folder / "nginx.log", "-c", self.folder / "nginx.conf"]
        self.balancer = subprocess.Popen(command, env={})

        def listens():
            assert self.balancer.poll() is None, (self.folder / "nginx.log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listens, "nginx listens")

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        if self.balancer:
            self.balancer.kill()
            self.balancer.wait()
            self.http.close()
        started = [member for member in self.members if member.http]
        for member in started:
            member.process.send_signal(signal.SIGCONT)
            if member.cable:
                member.cable.mend()
        try:
            for member in started:
                member.__exit__()
        finally:
            for member in started:
                member.process.kill()
                if member.cable:
                    member.cable.close()

    @property
    def log(self):
        """All the members' lines, in order of time."""
        return "".join(
            sorted(line for member in self.members for line in member.log.splitlines(keepends=True))
        )

    def sql(self, statement):
        return self.postgres.sql(statement, self.database)

    def read_secret(self, name):
        return SHARED_SECRETS[name]

    def state_parts(self):
        rows = self.sql("SELECT substr(sealed, 1, 13), length(sealed) FROM state_parts")
        return {name: int(size) for name, size in (row.split("|") for row in rows.splitlines())}

    def owner_of(self, session_id):
        url = self.sql(
            f"SELECT url FROM sessions, replicas WHERE replica = replica_id AND session_id = '{session_id}'"
        )
        return next((member for member in self.members if member.url == url), None)

    def wait_until_whole(self):
        query = "SELECT count(*) FROM replicas WHERE state = 0 AND expires_at > now()"
        wait_until(lambda: int(self.sql(query)) == len(self.members), "every replica is a member", 60)

    def files_holding(self, words):
        dump = self.postgres.run("pg_dump", self.database)
        in_database = [self.database] if words in dump or words.encode().hex() in dump else []
        folders = [self.folder / "files", *(member.data_dir for member in self.members)]
        files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
        return in_database + [file for file in files if words.encode() in file.read_bytes()]
