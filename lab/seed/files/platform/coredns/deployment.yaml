apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
  labels:
    k8s-app: kube-dns
spec:
  replicas: 2 # every name lookup in the cluster depends on these
  selector:
    matchLabels:
      k8s-app: kube-dns
  template:
    metadata:
      labels:
        k8s-app: kube-dns
    spec:
      containers:
        - name: coredns
          image: registry.example.com/coredns/coredns:v1.12.1
          ports:
            - name: dns
              containerPort: 53
              protocol: UDP
