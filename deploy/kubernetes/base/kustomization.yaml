# One node with a GPU. It needs the Secret `hitstream`, which is made by hand: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
# Each file is a read-only rule set. A change gives the ConfigMap a new name, which restarts the pods.
configMapGenerator:
  - name: hitstream-rules
    files:
      - rules/example.json
