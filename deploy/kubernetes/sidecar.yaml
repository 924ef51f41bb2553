# lastword beside one application, on loopback with no token. Needs Kubernetes 1.29 or later. It calls Claude on Bedrock
# with the pod's workload identity (see docs/clouds.md), and at Anthropic if this Secret exists:
#   kubectl create secret generic lastword-keys --from-file=anthropic-key
apiVersion: v1
kind: ServiceAccount
metadata:
  name: my-app
  annotations:
    # EKS: a role that trusts this account, and may invoke your models. EKS Pod Identity needs no annotation.
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/my-app-models
    # GKE, in its place:
    # iam.gke.io/gcp-service-account: my-app-models@my-project.iam.gserviceaccount.com
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastword-sidecar
data:
  # No drain_seconds: the sidecar is stopped after the application, when no caller is left.
  lastword.yaml: |
    upstreams:
      bedrock-anthropic: {region: us-east-1, auth: aws}
      # On GKE:
      # vertex-anthropic: {region: global, project: my-project, auth: google}
    models:
      smart: bedrock-anthropic/global.anthropic.claude-opus-5-5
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
      serviceAccountName: my-app
      # The time that the application gets to finish its calls.
      terminationGracePeriodSeconds: 900
      initContainers:
        - name: lastword
          image: lastword:local
          imagePullPolicy: IfNotPresent
          # This makes it a sidecar: started before the application, and stopped after it.
          restartPolicy: Always
          args: [serve, --host, 127.0.0.1]
          env:
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: { name: lastword-keys, key: anthropic-key, optional: true }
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
            # lastword sizes its budget for requests and answers by this limit.
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: lastword-config, mountPath: /etc/lastword, readOnly: true }
      containers:
        - name: app
          image: my-app:local
          env:
            - { name: OPENAI_BASE_URL, value: "http://127.0.0.1:5278/v1" }
            # OpenAI's clients insist on a key. The real one is given to the sidecar alone.
            - { name: OPENAI_API_KEY, value: unused }
      volumes:
        - name: lastword-config
          configMap: { name: lastword-sidecar }
