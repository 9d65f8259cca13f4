apiVersion: v1
kind: Service
metadata:
  name: hitstream-nats
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: hitstream-nats
  ports:
    - { name: client, port: 4222 }
    - { name: routes, port: 6222 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hitstream-nats
spec:
  replicas: 3
  serviceName: hitstream-nats
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: hitstream-nats
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hitstream-nats
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10002
        runAsGroup: 10002
        fsGroup: 10002
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hitstream-nats
      containers:
        - name: nats
          image: nats:2.15-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: TOKEN
              valueFrom:
                secretKeyRef: { name: hitstream, key: nats-token }
            # NATS reads these values as configuration, so they need quotes of their own.
            - name: QUOTED_TOKEN
              value: '"$(TOKEN)"'
            - name: ROUTES
              value: >-
                ["nats://route:$(TOKEN)@hitstream-nats-0.hitstream-nats:6222",
                "nats://route:$(TOKEN)@hitstream-nats-1.hitstream-nats:6222",
                "nats://route:$(TOKEN)@hitstream-nats-2.hitstream-nats:6222"]
          ports:
            - { name: client, containerPort: 4222 }
            - { name: routes, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          resources:
            requests: { cpu: '1', memory: 2Gi }
            limits: { memory: 4Gi }
          # A rolling update goes on only when this server's streams have caught up.
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: '/healthz?js-server-only=true', port: monitor }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: '/healthz?js-enabled-only=true', port: monitor }
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/nats, readOnly: true }
      volumes:
        - name: config
          configMap: { name: hitstream-nats }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
