# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: glovebox
resources:
  - namespace.yaml
  - rbac.yaml
  - secret.yaml
  - network-policy.yaml
  - quota.yaml
  - volume.yaml
  - gateway.yaml
  - service.yaml
configMapGenerator:
  - name: glovebox
    files: [glovebox.toml]
images:
  # Add newName with your registry. The sandbox's image is named in glovebox.toml.
  - name: glovebox-gateway
    newTag: 0.1.0
