# Each key is a secret, such as anthropic_api_key. It is empty here, so that none is committed and an apply
# keeps those that you add. docs/kubernetes.md has the command.
apiVersion: v1
kind: Secret
metadata:
  name: glovebox
type: Opaque
