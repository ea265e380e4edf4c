export const deploymentYaml = (namespace, name) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name}, namespace: ${namespace} }
spec:
  replicas: 2
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec: { containers: [{ name: ${name}, image: '${name}:1' }] }
`;

/** A made-up repository that has never heard of Proviso. */
export const SHOP = {
  'shop/web.yaml': deploymentYaml('shop', 'web'),
  'shop/service.yaml': `apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec: { selector: { app: web }, ports: [{ port: 80 }] }
`,
  'warehouse/stock.yaml': deploymentYaml('warehouse', 'stock'),
};
