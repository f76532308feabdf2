# Sandboxes reach the door and nothing else, not even DNS. Nothing reaches them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: glovebox-sandbox
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: glovebox
      app.kubernetes.io/component: sandbox
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: glovebox
              app.kubernetes.io/component: gateway
      ports:
        - port: 8788
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: glovebox-gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: glovebox
      app.kubernetes.io/component: gateway
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8787
    # The probe's port must be open on this side, or its check would pass without the policy above.
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: glovebox
              app.kubernetes.io/component: sandbox
      ports:
        - port: 8788
        - port: 8789
