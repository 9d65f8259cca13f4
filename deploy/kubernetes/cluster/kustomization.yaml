# Three nodes with a GPU each, and three NATS servers. The Secret `hitstream` also needs a `nats-token`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - nats.yaml
  - policies.yaml
patches:
  - path: join.yaml
configMapGenerator:
  - name: hitstream-nats
    files:
      - nats.conf
