name: Proviso
description: >-
  Runs one Proviso job on the checked-out repository and returns its facts to the app. Needs the
  permission "id-token: write", a checkout with full history, and KUBECONFIG or Terraform's credentials.

inputs:
  server:
    description: The URL of the Proviso app.
    required: true
  job:
    description: The id of the job, as the app dispatched it.
    required: true

runs:
  using: composite
  steps:
    - name: Set Proviso up
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/setup" cli
    - name: Run the job
      id: job
      shell: bash
      env:
        PROVISO_SERVER: ${{ inputs.server }}
        GITHUB_TOKEN: ${{ github.token }} # to fetch a commit that the checkout lacks
        PROVISO_JOB: ${{ inputs.job }}
      run: node "$GITHUB_ACTION_PATH/bin/proviso" ci
    - name: Apply the reviewed plan
      if: steps.job.outputs.plan-id != ''
      shell: bash
      env:
        PROVISO_SERVER: ${{ inputs.server }}
        PLAN_ID: ${{ steps.job.outputs.plan-id }}
      run: node "$GITHUB_ACTION_PATH/bin/proviso" apply "$PLAN_ID"
