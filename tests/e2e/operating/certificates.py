import ssl

import trustme


class Authority:
    def __init__(self):
        self.root = trustme.CA()
        self.trust = ssl.create_default_context()
        self.root.configure_trust(self.trust)
        # websockets' client reads and writes on two threads, and may hang as TLS 1.3's tickets arrive.
        self.socket_trust = ssl.create_default_context()
        self.socket_trust.maximum_version = ssl.TLSVersion.TLSv1_2
        self.root.configure_trust(self.socket_trust)

    def issue(self, folder):
        """Writes tls.crt, with an intermediate certificate in it, and tls.key."""
        issued = self.root.create_child_ca().issue_cert("localhost", "127.0.0.1")
        (folder / "tls.crt").write_bytes(b"".join(part.bytes() for part in issued.cert_chain_pems))
        issued.private_key_pem.write_to_path(folder / "tls.key")
