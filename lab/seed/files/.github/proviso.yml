# Targets are discovered from the Argo CD Applications in argocd/. The policy is the default.
targets:
  - name: demo
    environment: staging

agents:
  - name: sre-agent
    tokenSha256: '$TOKEN_SHA256'
    targets: [demo]
    namespaces: [demo]
    maxLevel: L3
    proposalsPerHour: 1000
