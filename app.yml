# The GitHub App's manifest: the least that works.
name: Proviso
description: Turns an agent's change intent into a minimal, measured commit that a person merges.
public: false

default_permissions:
  actions: write # start the dry-run workflow, and see how its run ended
  checks: write # the `proviso` check
  contents: write # read the repository, and push each proposal's branch
  metadata: read # required of every app
  pull_requests: write # open the pull request, and write its card

default_events:
  - check_run # someone re-runs the check
  - check_suite # someone re-runs all checks
  - pull_request # a push to a proposal, or its merge
  - push # the default branch moved
  - workflow_run # a dry-run ended without reporting
