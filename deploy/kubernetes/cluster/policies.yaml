# NATS holds uploads and results, and is spoken to without TLS, so only the nodes and its own servers may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hitstream-nats
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: hitstream-nats
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: hitstream
      ports:
        - port: client
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: hitstream-nats
      ports:
        - port: routes
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hitstream-nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hitstream-nats
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hitstream
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hitstream
