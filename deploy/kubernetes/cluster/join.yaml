apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hitstream
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: hitstream
          env:
            - name: HITSTREAM_NATS
              value: nats://hitstream-nats-0.hitstream-nats,nats://hitstream-nats-1.hitstream-nats,nats://hitstream-nats-2.hitstream-nats
            - name: HITSTREAM_NATS_REPLICAS
              value: '3'
            - name: HITSTREAM_NATS_TOKEN
              valueFrom:
                secretKeyRef: { name: hitstream, key: nats-token }
