apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: demo
  namespace: argocd
spec:
  project: default
  source:
    repoURL: $REPO_URL
    targetRevision: main
    path: apps/demo
  destination:
    name: lab
    namespace: demo
  syncPolicy:
    automated:
      prune: true
      selfHeal: false
