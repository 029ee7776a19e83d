apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: svc
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: svc}
  minReplicas: 2
  # Five replicas and a sixth during a rollout need a database with max_connections above 110.
  maxReplicas: 5
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 75}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: svc
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {}
