# lastword beside one application, on loopback with no token. Needs Kubernetes 1.29 or later, and:
#   kubectl create secret generic lastword-keys --from-file=anthropic-key
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastword-sidecar
data:
  # No drain_seconds: the sidecar is stopped after the application, when no caller is left.
  lastword.yaml: |
    upstreams:
      anthropic: {api_key_file: /run/secrets/keys/anthropic-key}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: my-app
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: my-app }
  template:
    metadata:
      labels: { app.kubernetes.io/name: my-app }
    spec:
      # The time that the application gets to finish its calls.
      terminationGracePeriodSeconds: 900
      initContainers:
        - name: lastword
          image: lastword:local
          imagePullPolicy: IfNotPresent
          # This makes it a sidecar: started before the application, and stopped after it.
          restartPolicy: Always
          args: [serve, --host, 127.0.0.1]
          # An httpGet probe dials the pod's address, and so cannot reach loopback.
          startupProbe:
            exec:
              command:
                - node
                - -e
                - "http.get('http://127.0.0.1:5278/health', (r) => process.exit(r.statusCode === 200 ? 0 : 1))"
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          resources:
            requests: { cpu: 100m, memory: 128Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: lastword-config, mountPath: /etc/lastword, readOnly: true }
            - { name: lastword-keys, mountPath: /run/secrets/keys, readOnly: true }
      containers:
        - name: app
          image: my-app:local
          env:
            - { name: OPENAI_BASE_URL, value: "http://127.0.0.1:5278/v1" }
            # OpenAI's clients insist on a key. The real ones are mounted in the sidecar alone.
            - { name: OPENAI_API_KEY, value: unused }
      volumes:
        - name: lastword-config
          configMap: { name: lastword-sidecar }
        - name: lastword-keys
          secret: { secretName: lastword-keys }
