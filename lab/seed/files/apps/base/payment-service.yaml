# Takes card payments for the shop. Each environment sets its own image tag and replica count.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payment-service
  labels:
    app: payment-service
spec:
  replicas: 1
  selector:
    matchLabels:
      app: payment-service
  template:
    metadata:
      labels:
        app: payment-service
    spec:
      containers:
        - name: pay
          image: registry.example.com/acme/pay
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: GATEWAY_TIMEOUT
              value: 8s # the card network gives up after 10
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
---
apiVersion: v1
kind: Service
metadata:
  name: payment
spec:
  selector:
    app: payment-service
  ports:
    - name: http
      port: 80
      targetPort: http
