const PROSE =
  /\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg|webp|drawio|excalidraw)$|(?:^|\/)(?:LICEN[CS]E|NOTICE|README|CHANGELOG|AUTHORS|OWNERS(?:_ALIASES)?|CODEOWNERS)$/i;

/** Folders that hold only the settings of editors, forges and bots. */
const TOOL_FOLDER =
  /^\.(?:github|gitea|forgejo|gitlab|circleci)\/|(?:^|\/)\.(?:vscode|idea|zed|devcontainer|husky|renovate|claude|cursor|agents|gemini)\//;

/** The names of settings files, without a leading dot, an `rc` or `.config` suffix, or an extension. */
const TOOLS = new Set(
  [
    'gitignore gitattributes gitleaks gitleaksignore mailmap editorconfig envrc',
    'renovate dependabot mergify release-please-config release-please-manifest',
    'yamllint yamlfmt markdownlint markdownlint-cli2 markdownlintignore prettier prettierignore eslint shellcheck',
    'kube-linter hadolint tflint ansible-lint cspell typos commitlint mega-linter coderabbit',
    'pre-commit-config lefthook mise aqua aqua-checksums devbox tool-versions python-version mkdocs readthedocs sops',
  ].flatMap((line) => line.split(' ')),
);

/** Whether no controller reads such a file, unless a target is made from it: prose, and the settings of tools. */
export function isInert(path: string): boolean {
  const tool = /^\.?(.*?)(?:rc|\.config)?(?:\.(?:ya?ml|json[5c]?|toml|[cm]?js))?$/.exec(
    path.slice(path.lastIndexOf('/') + 1),
  )?.[1];
  // Below the top, `renovate.yaml` is as likely to be the manifest that deploys Renovate.
  const isSettings = TOOLS.has(tool ?? '') && (!path.includes('/') || /(?:^|\/)\.[^/]+$/.test(path));
  return isSettings || PROSE.test(path) || TOOL_FOLDER.test(path);
}
