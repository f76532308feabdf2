# Makes the single gateway's StatefulSet a Deployment that keeps nothing on a disk.
- { op: replace, path: /kind, value: Deployment }
- { op: remove, path: /spec/serviceName }
- { op: remove, path: /spec/podManagementPolicy }
- { op: replace, path: /spec/replicas, value: 2 }
- op: add
  path: /spec/strategy
  value: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
- op: replace
  path: /spec/template/spec/volumes/0
  value: { name: data, emptyDir: {} }
- op: add
  path: /spec/template/spec/topologySpreadConstraints
  value:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: { app.kubernetes.io/name: glovebox, app.kubernetes.io/component: gateway }
# Until every node has taken it out of the Service, it must go on listening.
- op: add
  path: /spec/template/spec/containers/0/lifecycle
  value: { preStop: { exec: { command: [sleep, "5"] } } }
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: { name: GLOVEBOX_CLUSTER_URL, value: "http://$(GLOVEBOX_KUBERNETES_DOOR_HOST):8787" }
