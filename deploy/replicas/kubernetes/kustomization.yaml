# kubectl apply -k deploy/replicas/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: glovebox
resources:
  - ../../kubernetes
  - disruption-budget.yaml
configMapGenerator:
  - name: glovebox
    behavior: replace
    files: [glovebox.toml]
patches:
  - target: { kind: StatefulSet, name: glovebox }
    path: deployment-patch.yaml
    options: { allowKindChange: true }
  - target: { kind: Service, name: glovebox }
    patch: |
      - op: replace
        path: /spec/selector
        value: { app.kubernetes.io/name: glovebox, app.kubernetes.io/component: gateway }
      - op: remove
        path: /spec/publishNotReadyAddresses
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: glovebox }
