apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hitstream
spec:
  # More need NATS, or each would have jobs and rule sets of its own: see ../cluster.
  replicas: 1
  serviceName: hitstream-nodes
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: hitstream
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hitstream
    spec:
      # The pause before the signal, the drain timeout, and time to close.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # Their variables would be named HITSTREAM_* too.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would open the private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: hitstream
          # No image is published: build and push one, and name it with kustomize's `images`.
          image: hitstream
          args:
            - serve
            - --require-hardware
            - --rules-dir=/etc/hitstream/rules
            - --drain-timeout=30s
            # The default goes by the machine's cores, whatever the pod requests.
            - --workers=7
            - --max-spool=16GiB
          env:
            - name: HITSTREAM_API_KEY
              valueFrom:
                secretKeyRef: { name: hitstream, key: api-key }
            - name: HITSTREAM_FINGERPRINT_KEY
              valueFrom:
                secretKeyRef: { name: hitstream, key: fingerprint-key, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: '8', memory: 8Gi, ephemeral-storage: 32Gi }
            limits: { memory: 8Gi, nvidia.com/gpu: '1' }
          # The port opens once the rules are compiled and the device is measured.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Lets the Service stop sending requests before they would be refused.
            preStop:
              exec: { command: [sleep, '5'] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/hitstream }
            - { name: spool, mountPath: /var/spool/hitstream }
            - { name: rules, mountPath: /etc/hitstream/rules, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # On disk: with `medium: Memory` the spool would count against the memory limit.
        - name: spool
          emptyDir: {}
        - name: rules
          configMap: { name: hitstream-rules }
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
