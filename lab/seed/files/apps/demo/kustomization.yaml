# The staging shop. Argo CD syncs this folder on every merge.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: demo
resources:
  - ../base

replicas:
  - name: payment-service
    count: 2 # one may be lost without dropping payments

images:
  - name: registry.example.com/acme/pay
    newTag: $PAY_TAG # set by each release
  - name: registry.example.com/acme/users
    newTag: $USERS_TAG
