apiVersion: v1
kind: Namespace
metadata:
  name: glovebox
  labels:
    # This also bounds the Pods that a gateway which was taken over could make.
    pod-security.kubernetes.io/enforce: restricted
