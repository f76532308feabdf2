"""One certificate authority, and a certificate and kubeconfig for each party."""

import ssl

import httpx
import trustme

from .layout import API_SERVICE, HUB, NODE_ADDRESSES, URL, state, write


def ca_file():
    return state("pki", "ca.crt")


def pem(name):
    """A party's key and certificate, in one file."""
    return state("pki", f"{name}.pem")


def kubeconfig(name):
    return state(f"{name}.kubeconfig")


def admin_client():
    context = ssl.create_default_context(cafile=ca_file())
    context.load_cert_chain(pem("admin"))
    return httpx.Client(base_url=URL, verify=context, trust_env=False, timeout=30)


def issue():
    ca = trustme.CA()
    write(ca_file(), ca.cert_pem.bytes().decode())
    write(pem("service-accounts"), trustme.CA().private_key_pem.bytes().decode())

    def party(name, user, group, *addresses):
        certificate = ca.issue_cert(name, *addresses, common_name=user, organization_name=group)
        certificate.private_key_and_cert_chain_pem.write_to_path(pem(name))
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": "rig", "cluster": {"server": URL, "certificate-authority": str(ca_file())}}
            ],
            "users": [
                {"name": name, "user": {"client-certificate": str(pem(name)), "client-key": str(pem(name))}}
            ],
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": name}}],
            "current-context": "rig",
        }
        write(kubeconfig(name), config)

    party("admin", "admin", "system:masters")
    party("kube-apiserver", "kube-apiserver", "rig", HUB, API_SERVICE, "kubernetes.default.svc")
    for name in ("kube-controller-manager", "kube-scheduler", "kube-proxy"):
        party(name, f"system:{name}", "rig")
    for node, address in NODE_ADDRESSES.items():
        party(node, f"system:node:{node}", "system:nodes", address)
