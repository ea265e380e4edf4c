import { type Json, valueAt } from '../../util/json.ts';
import { listed, quoted } from '../../util/words.ts';
import { type Exposure, OPEN, when } from './exposure.ts';
import { allAt, parsedJson, textsAt } from './values.ts';

const POLICY_ATTRIBUTES = [
  'policy',
  'assume_role_policy',
  'access_policies',
  'access_policy',
  'policy_document',
];
const WHOLE_SERVICE = /^(?:[a-z\d-]{1,40}:)?\*$/i;
const READ_ONLY = /:(?:Describe|List)/i;

function statementGrants(statement: Json, document: string): Exposure[] {
  if (!textsAt(statement, 'Effect').includes('Allow')) return [];
  const actions = textsAt(statement, 'Action');
  const has = (key: string): boolean => allAt(statement, key).length > 0;
  const isAnyone =
    has('NotPrincipal') ||
    [...textsAt(statement, 'Principal'), ...textsAt(statement, 'Principal', 'AWS')].includes('*');
  // In a resource's own policy, `*` is that resource.
  const isAnywhere =
    !has('Principal') && (has('NotResource') || textsAt(statement, 'Resource').includes('*'));
  const where = isAnywhere ? ' on every resource' : '';
  const wildcards = actions.filter((action) => WHOLE_SERVICE.test(action));
  const grants = wildcards.map((action): Exposure => ({
    kind: 'wildcard',
    text: `has a wildcard grant${where}`,
    detailed: { text: `has a wildcard grant of ${quoted(action)}${where}`, sources: [document] },
  }));
  return [
    ...when(isAnyone && !has('Condition'), 'open', `${OPEN}: its policy allows any principal`),
    ...when(
      isAnyone && has('Condition'),
      'wildcard',
      'has a wildcard grant to any principal that meets a condition',
    ),
    ...when(has('NotAction'), 'wildcard', `has a wildcard grant of all but some actions${where}`),
    ...grants,
    ...when(
      isAnywhere && wildcards.length === 0 && actions.some((action) => !READ_ONLY.test(action)),
      'wildcard',
      'has a wildcard grant of some actions on every resource',
    ),
  ];
}

/** `roles` come from a fixed list, so naming them shows no more than that one of them is there. */
function broadRoles(roles: string[], sources: Json[] = roles): Exposure[] {
  if (roles.length === 0) return [];
  const detailed = { text: `has a wildcard grant through ${listed(roles.map(quoted))}`, sources };
  return [{ kind: 'wildcard', text: 'has a wildcard grant', detailed }];
}

function awsGrants(value: Json): Exposure[] {
  const documents = [
    ...POLICY_ATTRIBUTES.flatMap((key) => textsAt(value, key)),
    ...textsAt(value, 'inline_policy'),
    ...textsAt(value, 'inline_policy', 'policy'),
  ];
  const attached = ['policy_arn', 'managed_policy_arn', 'managed_policy_arns'].flatMap((key) =>
    textsAt(value, key),
  );
  const broad = /\/(AdministratorAccess|PowerUserAccess|IAMFullAccess|AmazonEKSClusterAdminPolicy)$/;
  const grantees = textsAt(value, 'access_control_policy', 'grant', 'grantee', 'uri');
  return [
    ...documents.flatMap((document) =>
      allAt(parsedJson(document), 'Statement').flatMap((statement) => statementGrants(statement, document)),
    ),
    ...attached.flatMap((arn) => broadRoles(broad.exec(arn)?.slice(1) ?? [], [arn])),
    ...when(
      textsAt(value, 'acl').some((acl) => /^(?:public-|authenticated-read)/.test(acl)) ||
        grantees.some((uri) => /\/(?:All|Authenticated)Users$/.test(uri)),
      'open',
      `${OPEN} through its ACL`,
    ),
  ];
}

function googleGrants(value: Json): Exposure[] {
  const policies = textsAt(value, 'policy_data');
  const bindings = [value, ...policies.flatMap((text) => allAt(parsedJson(text), 'bindings'))];
  return bindings.flatMap((binding) => {
    const members = ['member', 'members', 'entity', 'role_entity', 'special_group', 'iam_member'].flatMap(
      (key) => textsAt(binding, key),
    );
    const roles = textsAt(binding, 'role').filter((role) =>
      /^roles\/(?:owner|editor|admin|writer)$/.test(role),
    );
    return [
      ...when(
        members.some((member) => /(?:^|:)all(?:Authenticated)?Users$/.test(member)),
        'open',
        `${OPEN}: it grants a role to all users`,
      ),
      // A new member of the same role is a new grant.
      ...members.flatMap((member) => broadRoles(roles, [...roles, ...policies, member])),
    ];
  });
}

function azureGrants(value: Json): Exposure[] {
  const actions = ['actions', 'data_actions'].flatMap((key) => textsAt(value, 'permissions', key));
  const roles = textsAt(value, 'role_definition_name');
  return [
    ...broadRoles(roles.filter((role) => /^(?:Owner|Contributor|User Access Administrator)$/i.test(role))),
    ...when(
      actions.some((action) => action.endsWith('*')),
      'wildcard',
      'has a wildcard grant',
    ),
    ...when(
      textsAt(value, 'container_access_type').some((type) => /^(?:blob|container)$/.test(type)),
      'open',
      `${OPEN} for reading`,
    ),
  ];
}

function kubernetesGrants(value: Json): Exposure[] {
  const object = valueAt(value, 'manifest') ?? value;
  const within = (parents: string[], key: string): string[] =>
    parents.flatMap((parent) => textsAt(object, parent, key));
  const isPrivileged = /"(?:privileged|host_?(?:network|pid|ipc))":true|"host_?path":\[?\{/i.test(
    JSON.stringify(allAt(object, 'spec')),
  );
  return [
    ...when(
      ['verbs', 'resources'].some((key) => within(['rule', 'rules'], key).includes('*')),
      'wildcard',
      'has a wildcard grant',
    ),
    ...broadRoles(within(['role_ref', 'roleRef'], 'name').filter((name) => name === 'cluster-admin')),
    ...when(
      within(['subject', 'subjects'], 'name').some((name) =>
        /^system:(?:anonymous|unauthenticated)$/.test(name),
      ),
      'open',
      `${OPEN}: it grants a role to anonymous users`,
    ),
    ...when(isPrivileged, 'privileged', 'has privileged access to its node'),
  ];
}

export const GRANTS: [RegExp, (value: Json) => Exposure[]][] = [
  [/^aws_/, awsGrants],
  [
    /^aws_lambda_function_url$/,
    (value) =>
      when(textsAt(value, 'authorization_type').includes('NONE'), 'open', `${OPEN} without authentication`),
  ],
  [
    /^aws_lambda_permission$/,
    (value) => {
      const limits = ['source_arn', 'source_account', 'principal_org_id'].flatMap((key) =>
        textsAt(value, key),
      );
      return when(textsAt(value, 'principal').includes('*') && !limits.some(Boolean), 'open', OPEN);
    },
  ],
  [/^google_/, googleGrants],
  [/^azurerm_/, azureGrants],
  [/^kubernetes_/, kubernetesGrants],
];
