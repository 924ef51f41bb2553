# A shared gateway at http://lastword:5278. It needs:
#   kubectl create secret generic lastword-keys --from-file=anthropic-key
#   kubectl create secret generic lastword-token --from-literal=token="$(openssl rand -hex 32)"
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastword
data:
  lastword.yaml: |
    upstreams:
      anthropic: {api_key_file: /run/secrets/keys/anthropic-key}
    token_file: /run/secrets/access/token
    # A little below terminationGracePeriodSeconds less the preStop pause.
    drain_seconds: 880
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lastword
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: lastword }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lastword }
    spec:
      terminationGracePeriodSeconds: 900
      automountServiceAccountToken: false
      containers:
        - name: lastword
          image: lastword:local
          imagePullPolicy: IfNotPresent
          ports:
            - { name: http, containerPort: 5278 }
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Lenient, because a restart ends every open call.
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # SIGTERM refuses new calls at once, so first let the Service stop sending them.
            preStop:
              exec: { command: [sleep, "10"] }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/lastword, readOnly: true }
            - { name: keys, mountPath: /run/secrets/keys, readOnly: true }
            - { name: token, mountPath: /run/secrets/access, readOnly: true }
      volumes:
        - name: config
          configMap: { name: lastword }
        - name: keys
          secret: { secretName: lastword-keys }
        - name: token
          secret: { secretName: lastword-token }
---
apiVersion: v1
kind: Service
metadata:
  name: lastword
spec:
  selector: { app.kubernetes.io/name: lastword }
  ports:
    - { name: http, port: 5278, targetPort: http }
