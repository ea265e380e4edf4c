# The GitHub App's manifest: the least that works.
name: Proviso
description: Turns an agent's change intent into a minimal, measured commit that a person merges.
public: false

default_permissions:
  actions: write # start the dry-run workflow, and see how its run ended
  checks: write # the `proviso` check
  contents: write # read the repository, and push each proposal's branch
  issues: write # an approved action's issue; without those, read is enough to hear of comments
  members: read # whether an approver is in a team; leave it out if `policy.approvals` lists none
  merge_queues: read # hear of a merge queue's trial commits; leave it out if you use no queue
  metadata: read # required of every app
  pull_requests: write # open the pull request, write its card and labels, and ask for reviews
  statuses: write # GitHub lets a ruleset pin a check only to an app that has this; Proviso sets no status

default_events:
  - check_run # someone presses Recheck
  - check_suite # someone re-runs all checks
  - issue_comment # slash commands
  - issues # an approved action's issue is closed
  - merge_group
  - pull_request
  - pull_request_review
  - push # a base branch moved
  - workflow_run # a job ended without reporting
