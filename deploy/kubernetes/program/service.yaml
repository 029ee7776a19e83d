apiVersion: v1
kind: Service
metadata:
  name: svc
spec:
  # Headless: callers see every pod's address, and spread their calls themselves.
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, targetPort: main}
