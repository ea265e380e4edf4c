apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - payment-service.yaml
  - user-service.yaml
  - ingress.yaml
