import { createHash } from 'node:crypto';

/** Random letters and digits, made from a label, so that no file holds anything that looks like a credential. */
export function canary(label: string, length = 16): string {
  const hashes = [0, 1].map((round) => createHash('sha512').update(`${round} ${label}`).digest('base64'));
  return hashes
    .join('')
    .replace(/[^A-Za-z\d]/g, '')
    .slice(0, length);
}

export const CREDENTIAL_NAMES =
  `DB_PASSWORD DB_PASS MYSQL_PWD PGPASSWORD ROOT_PW ENCRYPTION_KEY STRIPE_KEY JWT_SIGNING_KEY APP_KEY
  REDIS_AUTH GITHUB_PAT HMAC_SECRET_V2 SECRET_KEY_BASE API_TOKEN TOKEN_GITHUB AWS_SECRET_ACCESS_KEY OIDC_CLIENT_SECRET HASH_SALT
  RABBITMQ_ERLANG_COOKIE GPG_PASSPHRASE REGISTRY_CREDS VAULT_SECRET_ID LICENSE_KEY WIFI_PSK PASSWORD_2 adminPassword apiKey
  client-secret spring.datasource.password accessToken`.split(/\s+/);

/** Texts with `%` where the credential stands, and the length that the credential must have, if any. */
export const CREDENTIAL_FORMS: Record<string, string | [string, number]> = {
  json: '{"db":{"user":"app","password":"%"}}',
  'indented json': '{\n  "apiKey": "%",\n  "retries": 3\n}',
  'json in json': '{"body":"{\\"token\\":\\"%\\",\\"user\\":\\"ann\\"}"}',
  'json list': '{"apiKeys": ["%"]}',
  'json pair': '[{"name":"DB_PASS","value":"%"}]',
  yaml: 'db:\n  password: %\n  port: 5432',
  'yaml with CRLF': 'db:\r\n  password: % # rotated\r\n  port: 5432',
  'yaml flow': 'db: {user: app, password: %, port: 5432}',
  'yaml anchor': 'password: &main %',
  'yaml block': 'db:\n  password: |\n    %\n  port: 5432',
  'yaml next line': 'token:\n  %\nmode: fast',
  'yaml list': 'api_keys:\n- %\nmode: fast',
  'yaml pair': 'env:\n  - name: DB_PASSWORD\n    value: "%"\n  - name: MODE',
  'yaml pair with a block': 'env:\n  - name: DB_PASSWORD\n    value: >-\n      %\n  - name: MODE',
  'yaml pair, value first': '- value: %\n  name: API_TOKEN',
  'yaml arguments': 'args:\n  - --password\n  - %\n  - --verbose',
  'secret manifest': 'kind: Secret\nmetadata: {name: db}\ndata:\n  dsn: %\ntype: Opaque',
  'secret manifest in json': '{"kind":"Secret","data":{"dsn":"%"}}',
  'string data': 'stringData:\n  config: |\n    first\n    %\nother: 1',
  'secret generator': 'secretGenerator:\n- name: db\n  literals:\n  - dsn=%\nresources: []',
  'secret generator in flow style': 'secretGenerator: [{name: db, literals: [dsn=%]}]',
  ini: '[database]\npassword = %\nhost = db',
  toml: "[auth]\nclient_secret = '%'",
  properties: 'spring.datasource.password=%\nserver.port=8080',
  shell: 'export DB_PASSWORD="%"\n',
  'shell prefix': 'cd /app && PGPASSWORD=% psql -h db',
  'shell default': 'DB_PASSWORD=${DB_PASSWORD:-%}',
  npmrc: '//registry.example.test/:_authToken=%',
  netrc: 'machine example.test login app password %',
  pgpass: 'db:5432:app:app:%',
  xml: '<db><password>%</password></db>',
  'xml attribute': '<user name="app" password="%"/>',
  'xml property': '<property name="db.password" value="%"/>',
  'xml pair': '<name>fs.secret.key</name>\n<value>%</value>',
  'xml on its own line': '<ns:Password>\n  %\n</ns:Password>',
  'xml entry': '<entry key="password">%</entry>',
  'xml setting': '<add key="ApiKey" value="%" />',
  heredoc: 'password = <<EOF\n%\nEOF\n',
  call: 'client.setPassword("x1%")',
  'yaml map': 'passwords:\n  admin: x1%\nmode: fast',
  'json map': '{"credentials":{"user":"app","admin":"x1%"}}',
  'in braces': 'password: <x1%>',
  bind: 'key "rndc" { algorithm hmac-sha256; secret "x1%"; };',
  htpasswd: 'htpasswd -bc users admin %',
  php: "define('DB_PASSWORD', '%');",
  ruby: "{ 'password' => '%' }",
  'go struct': 'EnvVar{Name:"DB_PASSWORD", Value:"%", ValueFrom:nil}',
  'go map': 'map[password:% user:app]',
  sql: "CREATE USER app WITH PASSWORD '%';",
  mysql: "CREATE USER app IDENTIFIED BY '%';",
  directive: 'port 6379\nrequirepass %\n',
  sentence: 'login failed with password: % (attempt 2)',
  logfmt: 'level=info token=% user=ann',
  url: 'postgres://app:%@db/app',
  'url with a slash': 'postgres://app:pa/%@db/app',
  'url with an at sign': 'amqp://app:p@%@broker:5672/',
  'url without a user': 'redis://:%@cache:6379',
  'url with a token': ['https://%@git.example.test/team/app.git', 24],
  query: 'https://api.example.test/v1?page=2&access_token=%&sort=name',
  signature: 'https://files.example.test/a?sv=2024&sig=%',
  jdbc: 'jdbc:sqlserver://db;user=app;password=%;encrypt=true',
  oracle: 'jdbc:oracle:thin:app/%@db:1521/app',
  'go dsn': 'app:%@tcp(db:3306)/app',
  storage: ['DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=%==;', 86],
  flag: 'server --db-password % --verbose',
  'flag with equals': 'server --api-key=% --verbose',
  'java property': '-Xmx1g -Djavax.net.ssl.trustStorePassword=% -server',
  curl: 'curl -u admin:% http://registry/join',
  'curl header': 'curl -H "X-Api-Key: %" http://api/',
  'mysql client': 'mysql -u root -p% app',
  'redis client': 'redis-cli -h cache -a % ping',
  'docker login': 'echo % | docker login -u app --password-stdin',
  basic: ['Authorization: Basic %', 28],
  bearer: 'proxy_set_header Authorization "Bearer %";',
  cookie: 'Cookie: theme=dark; sid=%',
  slack: ['https://hooks.slack.com/services/T0AB12CD3/B0EF45GH6/%', 24],
  discord: ['https://discord.com/api/webhooks/1234567890/%', 68],
  github: ['ghp_%', 36],
  npm: ['npm_%', 36],
  linear: ['lin_api_%', 40],
  model: ['sk-proj-%', 64],
  google: ['AIza%', 35],
  jwt: 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.%',
  bcrypt: ['admin:$2y$10$%', 53],
  'private key': ['-----BEGIN PRIVATE KEY-----\n%\n-----END PRIVATE KEY-----\n', 64],
  'private key cut short': ['-----BEGIN RSA PRIVATE KEY-----\n%', 64],
};

/** One form with a canary in it. */
export function planted(form: string, seed: string | number): { text: string; secret: string } {
  const [template, length] = [CREDENTIAL_FORMS[form]].flat() as [string, number?];
  const secret = canary(`${form} ${seed}`, length);
  return { text: template.replace('%', secret), secret };
}
