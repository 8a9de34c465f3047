# The nodes that relay the outbox, dispatch and archive. node.yaml has the rest of the pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: tiffin-back-office}
spec:
  replicas: 2 # one holds each lease, and the other stands by
  selector:
    matchLabels: &labels {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: back-office}
  template:
    metadata: {labels: *labels}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: tiffin
          args: [serve, "--roles=orders,dispatch,archive"]
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata: {name: tiffin-back-office}
spec:
  selector: {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: back-office}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: tiffin-back-office}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tiffin, app.kubernetes.io/component: back-office}
