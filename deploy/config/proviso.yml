# Proviso's configuration, read from the default branch. docs/configuration.md in Proviso describes every key.

# Targets are discovered, so an entry here only adds to those that its name matches. Where the repository feeds
# several clusters, each `context` must be the name of that cluster's context in CI's kubeconfig.
targets: []

# The only Terraform that is ever planned.
workspaces: []

# An agent may do nothing that is not listed.
agents:
  - name: agent
    tokenSha256: ''
    targets: ['*']
    namespaces: []
    workspaces: []
    maxLevel: L2
    proposalsPerHour: 10

policy:
  approvals:
    # Where one person runs the repository: they may approve their own changes, and one approval is always enough.
    allowSelfApproval: false
