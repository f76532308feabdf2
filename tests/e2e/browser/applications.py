"""DokuWiki and Adminer from Debian's packages, with all their data in a folder of the test's."""

import hashlib
import re
import subprocess
from contextlib import contextmanager

from harness.waiting import wait_until

USER, PASSWORD = "ada", "made-up-4471"
WIKI_FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp"


@contextmanager
def php_server(folder, root, *options):
    log = folder / "php.log"
    command = ["php", "-d", f"session.save_path={folder}", *options, "-S", "127.0.0.1:0", "-t", root]
    with log.open("w") as output, subprocess.Popen(command, stderr=output, env={"PATH": "/usr/bin"}) as php:
        try:
            yield wait_until(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()), "PHP listens")[0]
        finally:
            php.terminate()


def dokuwiki(folder):
    for name in WIKI_FOLDERS.split():
        (folder / name).mkdir()
    digest = hashlib.sha1(PASSWORD.encode()).hexdigest()
    (folder / "users.auth.php").write_text(f"{USER}:{digest}:Ada Lovelace:ada@example.com:admin,user\n")
    (folder / "acl.auth.php").write_text("*\t@ALL\t1\n")
    (folder / "local.php").write_text(
        f"<?php $conf = ['savedir' => '{folder}', 'useacl' => 1, 'superuser' => '@admin', "
        "'updatecheck' => 0, 'dnslookups' => 0] + $conf;"
    )
    (folder / "first.php").write_text(f"<?php define('DOKU_CONF', '{folder}/');")
    return php_server(folder, "/usr/share/dokuwiki", "-d", f"auto_prepend_file={folder}/first.php")


def adminer(folder):
    (folder / "index.php").write_text(f"""<?php
        function adminer_object() {{
          foreach (['plugin', 'login-password-less', 'version-noverify'] as $name)
            include_once "/usr/share/adminer/plugins/$name.php";
          $login = new AdminerLoginPasswordLess(password_hash('{PASSWORD}', PASSWORD_DEFAULT, ['cost' => 4]));
          return new AdminerPlugin([$login, new AdminerVersionNoverify()]);
        }}
        include '/usr/share/adminer/adminer.php';""")
    return php_server(folder, folder, "-d", f"sys_temp_dir={folder}")
