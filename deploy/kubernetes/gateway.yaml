# A shared gateway at http://lastword:5278: two replicas, behind an nginx that chooses one by Idempotency-Key. It needs:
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
kind: StatefulSet
metadata:
  name: lastword
spec:
  # Each replica has a Service below, and a `server` line in the router's config.
  replicas: 2
  serviceName: lastword-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: lastword }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lastword }
    spec:
      terminationGracePeriodSeconds: 900
      automountServiceAccountToken: false
      # The variables that Kubernetes makes for each Service would start with LASTWORD_.
      enableServiceLinks: false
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
            # SIGTERM refuses new calls at once, so first let its Service stop sending them.
            preStop:
              exec: { command: [sleep, "10"] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            # lastword fits its budget for requests and answers, limits.memory_mib, to this.
            limits: { memory: 2Gi }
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
# For Prometheus, which must scrape each replica.
apiVersion: v1
kind: Service
metadata:
  name: lastword-replicas
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: lastword }
  ports:
    - { name: http, port: 5278, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: lastword-0
spec:
  selector: { statefulset.kubernetes.io/pod-name: lastword-0 }
  ports:
    - { name: http, port: 5278, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: lastword-1
spec:
  selector: { statefulset.kubernetes.io/pod-name: lastword-1 }
  ports:
    - { name: http, port: 5278, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastword-router
data:
  # deploy/nginx/lastword.conf gives the reason for each line.
  default.conf: |
    map $http_idempotency_key $lastword_replica {
        ""      $request_id;
        default $http_idempotency_key;
    }
    upstream lastword {
        hash $lastword_replica consistent;
        server lastword-0:5278 max_fails=0;
        server lastword-1:5278 max_fails=0;
    }
    server {
        listen 8080 so_keepalive=30s:10s:6;
        location / {
            proxy_pass http://lastword;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Connection "";
            proxy_buffering off;
            gzip off;
            proxy_read_timeout 24d;
            proxy_send_timeout 24d;
            send_timeout 24d;
            client_max_body_size 64m;
            proxy_request_buffering off;
            proxy_next_upstream error;
            proxy_ignore_client_abort off;
        }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lastword-router
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: lastword-router }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lastword-router }
    spec:
      # The image stops on SIGQUIT, which lets open calls finish.
      terminationGracePeriodSeconds: 900
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: docker.io/nginxinc/nginx-unprivileged:stable-alpine
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            tcpSocket: { port: http }
          lifecycle:
            preStop:
              exec: { command: [sleep, "10"] }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/nginx/conf.d, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: lastword-router }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: lastword
spec:
  selector: { app.kubernetes.io/name: lastword-router }
  ports:
    - { name: http, port: 5278, targetPort: http }
