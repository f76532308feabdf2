"""etcd, the API server, the controller manager and the scheduler, all in the hub."""

from contextlib import suppress

import httpx

from .credentials import admin_client, ca_file, kubeconfig, pem
from .layout import API_PORT, HUB, SERVICES, state
from .programs import Daemon, flags

ETCD = "http://127.0.0.1:2379"


def start_etcd():
    options = flags(
        data_dir=state("etcd"),
        listen_client_urls=ETCD,
        advertise_client_urls=ETCD,
        unsafe_no_fsync=True,  # or importing an image would stall it
    )
    Daemon("etcd").start("etcd", *options)


def start_api_server():
    options = flags(
        etcd_servers=ETCD,
        bind_address=HUB,
        advertise_address=HUB,
        secure_port=API_PORT,
        service_cluster_ip_range=SERVICES,
        tls_cert_file=pem("kube-apiserver"),
        tls_private_key_file=pem("kube-apiserver"),
        client_ca_file=ca_file(),
        authorization_mode="Node,RBAC",
        allow_privileged=True,
        service_account_issuer="https://kubernetes.default.svc",
        service_account_key_file=pem("service-accounts"),
        service_account_signing_key_file=pem("service-accounts"),
        kubelet_certificate_authority=ca_file(),
        kubelet_client_certificate=pem("admin"),
        kubelet_client_key=pem("admin"),
        kubelet_preferred_address_types="InternalIP",
    )
    server = Daemon("kube-apiserver").start("kube-apiserver", *options)
    with admin_client() as api:

        def ready():
            with suppress(httpx.TransportError):
                return api.get("/readyz").is_success

        server.wait_until(ready, "the API server is ready")


def start_controllers():
    def start(name, **options):
        # A leader that cannot renew its lease exits, and tests take the API server away.
        common = flags(kubeconfig=kubeconfig(name), leader_elect=False, secure_port=0)
        Daemon(name).start(name, *common, *flags(**options))

    start("kube-scheduler")
    start(
        "kube-controller-manager",
        root_ca_file=ca_file(),
        service_account_private_key_file=pem("service-accounts"),
        use_service_account_credentials=True,
        flex_volume_plugin_dir=state("flex-volumes"),  # or it makes a folder in /usr
    )
