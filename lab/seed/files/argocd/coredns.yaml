apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: coredns
  namespace: argocd
spec:
  project: default
  source:
    repoURL: $REPO_URL
    targetRevision: main
    path: platform/coredns
  destination:
    name: lab
    namespace: kube-system
  syncPolicy:
    automated:
      prune: false
      selfHeal: false
