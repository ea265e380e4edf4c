# Targets are discovered from the Argo CD Applications in argocd/. The policy is the default.
targets:
  - name: demo
    environment: staging

workspaces:
  - name: queues
    path: infra/queues
    varFiles: [staging.tfvars]
    environment: staging
    appliedBy: proviso

agents:
  - name: sre-agent
    tokenSha256: '$TOKEN_SHA256'
    targets: [demo]
    namespaces: [demo]
    workspaces: [queues]
    logs: true
    readValues: true
    maxLevel: L3
    proposalsPerHour: 1000
