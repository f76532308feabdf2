apiVersion: v1
kind: ServiceAccount
metadata:
  name: glovebox
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glovebox
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glovebox
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: glovebox
subjects:
  - kind: ServiceAccount
    name: glovebox
