"""A node: namespaces, a cgroup root, containerd, kubelet and kube-proxy."""

from pathlib import Path

from . import cgroups, network
from .credentials import ca_file, kubeconfig, pem
from .layout import ALL_PODS, NODE_ADDRESSES, PAUSE_IMAGE, POD_RANGES, state, write
from .programs import Daemon, flags, run

# Kubelet insists on these values, and they are not namespaced. It is shown files that have them.
HOST_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


def containerd_socket(node):
    return state(node, "containerd.sock")


def seccomp_folder(node):
    return state(node, "lib/kubelet/seccomp")


def inside(node):
    return ["nsenter", "--target", Daemon(node).pid, "--net", "--mount", "--uts", "--cgroup"]


def start(node, program, *arguments):
    return Daemon(f"{node}-{program}").start(
        *cgroups.joining(node, "daemons"), *inside(node), program, *arguments
    )


def create(node):
    seccomp_folder(node).mkdir(parents=True)
    state(node, "log").mkdir()
    cgroups.create(node)
    cgroups.create(node, "daemons")
    unshare = ["unshare", "--net", "--mount", "--uts", "--cgroup", "--propagation=slave"]
    holder = Daemon(node).start(*cgroups.joining(node), *unshare, "catatonit", "-P")
    name = Path(f"/proc/{holder.pid}/comm")
    holder.wait_until(lambda: name.read_text() == "catatonit\n", f"{node} has its namespaces")
    cgroups.move(holder.pid, node, "daemons")
    cgroups.delegate(node)
    # There is no DNS, and this way a look-up fails at once.
    resolver = write(state(node, "resolv.conf"), "nameserver 127.0.0.1\n")
    lines = [
        f"[ ! -e /etc/resolv.conf ] || mount --bind {resolver} /etc/resolv.conf",
        f"echo {node} >/proc/sys/kernel/hostname",
        "umount --lazy /sys; mount -t sysfs sysfs /sys",
        cgroups.mount_script(),
        "mount -t tmpfs -o mode=755 tmpfs /run",
        f"mount --bind {state(node, 'lib')} /var/lib; mount --bind {state(node, 'log')} /var/log",
    ]
    for setting, value in HOST_SETTINGS.items():
        lines.append(f"mount --bind {write(state(node, 'sysctl', setting), value)} /proc/sys/{setting}")
    run(*inside(node), "sh", "-ec", "\n".join([*lines, "mount --make-rshared /"]))


def start_containerd(node):
    addresses = {"type": "host-local", "subnet": POD_RANGES[node], "routes": [{"dst": "0.0.0.0/0"}]}
    plugins = [{"type": "ptp", "ipMasq": False, "ipam": addresses}]
    write(state(node, "cni/pods.conflist"), {"cniVersion": "0.4.0", "name": "pods", "plugins": plugins})
    config = f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt"] # it writes to /opt
        grpc.address = "{containerd_socket(node)}"
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE_IMAGE}"
        restrict_oom_score_adj = true # root may lack CAP_SYS_RESOURCE
        disable_apparmor = true # it would load a profile into the host's kernel
        cni.bin_dir = "/usr/lib/cni"
        cni.conf_dir = "{state(node, "cni")}"
    """
    daemon = start(node, "containerd", "--config", write(state(node, "containerd.toml"), config))
    daemon.wait_until(containerd_socket(node).exists, f"containerd listens on {node}")


def start_kubelet(node):
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{containerd_socket(node)}",
        "authentication": {"x509": {"clientCAFile": str(ca_file())}},
        "tlsCertFile": str(pem(node)),
        "tlsPrivateKeyFile": str(pem(node)),
        "podPidsLimit": 512,
        "oomScoreAdj": 0,
        "failSwapOn": False,
        # The disk is the host's, and an image that is collected cannot be pulled again.
        "evictionHard": {"memory.available": "100Mi"},
        "imageGCHighThresholdPercent": 100,
        "resolvConf": str(state(node, "resolv.conf")),
        "volumePluginDir": "/var/lib/kubelet/flex-volumes",
    }
    path = write(state(node, "kubelet.json"), config)
    start(node, "kubelet", *flags(config=path, kubeconfig=kubeconfig(node), node_ip=NODE_ADDRESSES[node]))


def start_proxy(node):
    options = flags(
        kubeconfig=kubeconfig("kube-proxy"),
        cluster_cidr=ALL_PODS,  # so that answers to the hub return through the node that translated
        conntrack_max_per_core=0,  # the limit is the host's
        oom_score_adj=0,
    )
    start(node, "kube-proxy", *options)


def wait_until_usable(node, api):
    def ready():
        found = api.get(f"/api/v1/nodes/{node}")
        if not found.is_success:
            return False
        conditions = {each["type"]: each["status"] for each in found.json()["status"].get("conditions", [])}
        return conditions.get("Ready") == "True" and not found.json()["spec"].get("taints")

    Daemon(f"{node}-kubelet").wait_until(ready, f"{node} is ready and untainted")
    Daemon(f"{node}-kube-proxy").wait_until(
        lambda: "default/kubernetes:https ->" in run(*network.on(node), "iptables-save", "-t", "nat"),
        f"Services work on {node}",
    )
