apiVersion: v1
kind: Service
metadata:
  name: hitstream
spec:
  selector:
    app.kubernetes.io/name: hitstream
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# Gives each pod a name, such as hitstream-0.hitstream-nodes, for what is local to it: datasets and metrics.
apiVersion: v1
kind: Service
metadata:
  name: hitstream-nodes
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: hitstream
  ports:
    - { name: http, port: 8080, targetPort: http }
