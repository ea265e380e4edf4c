# What `proviso init --login` puts in place of the workflow's step "Log in to the cluster".

in-cluster:
  name: Log in to the cluster
  # The runner's pod runs as the ServiceAccount proviso/proviso-ci, with automountServiceAccountToken: true.
  env:
    ACCOUNT: /var/run/secrets/kubernetes.io/serviceaccount
  run: |
    umask 077
    token=$(cat "$ACCOUNT/token")
    cat > "$RUNNER_TEMP/proviso.kubeconfig" <<END
    apiVersion: v1
    kind: Config
    current-context: in-cluster
    contexts: [{ name: in-cluster, context: { cluster: in-cluster, user: proviso-ci } }]
    clusters: [{ name: in-cluster, cluster: { server: 'https://kubernetes.default.svc', certificate-authority: '$ACCOUNT/ca.crt' } }]
    users: [{ name: proviso-ci, user: { token: '$token' } }]
    END

command:
  name: Log in to the cluster
  # Put any step that this command needs, such as a login to your cloud, before this one.
  env:
    KUBECONFIG: ${{ runner.temp }}/proviso.kubeconfig
  run: |
    umask 077
