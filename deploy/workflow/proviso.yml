# Copy this to .github/workflows/proviso.yml on the default branch of your GitOps repository. Then:
#   - replace your-org/proviso@main below with your copy of Proviso, pinned to a commit;
#   - set the repository variable PROVISO_SERVER to the app's URL;
#   - set the secret PROVISO_KUBECONFIG to a kubeconfig of the proviso-ci ServiceAccount (deploy/rbac).
name: proviso

# The app recognises its runs by this title.
run-name: proviso ${{ inputs.kind }} ${{ inputs.id }}

# Only the app starts it, and from the default branch, so a pull request cannot alter its own judge.
on:
  workflow_dispatch:
    inputs:
      id:
        description: The id of the job
        type: string
        required: true
      kind:
        description: The kind of the job
        type: string
        required: true

permissions: {}

jobs:
  check:
    if: inputs.kind == 'check' || inputs.kind == 'observe'
    runs-on: ubuntu-latest
    timeout-minutes: 8
    permissions:
      contents: read
      id-token: write # proves to the app which workflow and run this is
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Write the kubeconfig
        env:
          CONTENT: ${{ secrets.PROVISO_KUBECONFIG }}
        run: |
          umask 077
          printf '%s\n' "$CONTENT" > "$RUNNER_TEMP/proviso.kubeconfig"
      - uses: your-org/proviso@main
        env:
          KUBECONFIG: ${{ runner.temp }}/proviso.kubeconfig
        with:
          server: ${{ vars.PROVISO_SERVER }}
          job: ${{ inputs.id }}
