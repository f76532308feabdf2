# Room for 32 browsers and 64 tabs, each with a shell, and a few on their way out.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: glovebox-sandboxes
spec:
  # Only Pods with a deadline, so that sandboxes can never crowd out the gateway.
  scopes: [Terminating]
  hard:
    pods: "200"
    requests.cpu: "15"
    requests.memory: 36Gi
