# The nodes that hold riders' and watchers' connections. node.yaml has the rest of the pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: tiffin-gateway}
spec:
  replicas: 3
  minReadySeconds: 30 # one node's clients have moved before the next node's must
  selector:
    matchLabels: &labels {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: gateway}
  template:
    metadata: {labels: *labels}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: tiffin
          args: [serve, --roles=gateway, --mqtt=, "--mqtts=:8883", --tls-cert=/tls/tls.crt, --tls-key=/tls/tls.key]
          ports:
            - {name: mqtts, containerPort: 8883}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: tiffin-tls, defaultMode: 288}} # 0440
---
apiVersion: v1
kind: Service
metadata: {name: tiffin-mqtt}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local # keeps the client's address
  selector: {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: gateway}
  ports:
    - {name: mqtts, port: 8883, targetPort: mqtts}
---
apiVersion: v1
kind: Service
metadata: {name: tiffin-gateway}
spec:
  selector: {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: tiffin-gateway}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: gateway}
