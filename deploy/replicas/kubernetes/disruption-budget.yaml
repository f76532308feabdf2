apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glovebox
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: glovebox
      app.kubernetes.io/component: gateway
