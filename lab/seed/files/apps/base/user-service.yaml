apiVersion: apps/v1
kind: Deployment
metadata:
  name: user-service
  labels:
    app: user-service
spec:
  replicas: 1 # keeps its sessions in memory
  selector:
    matchLabels:
      app: user-service
  template:
    metadata:
      labels:
        app: user-service
    spec:
      containers:
        - name: users
          image: registry.example.com/acme/users
          ports:
            - name: http
              containerPort: 8080
