import { repositoryName } from '../model/repository-name.ts';
import { ROUTES } from './agents.ts';
import { ALERTS_PATH } from './alerts.ts';
import { problemSchema } from '../tools/problem.ts';
import { receiveAlerts } from '../tools/receive-alerts.ts';
import { inputSchemaOf, jsonSchemaOf } from '../tools/schemas.ts';
import type { Tool } from '../tools/tool.ts';
import { isObject } from '../util/json.ts';

export function openApiDocument(server: string): object {
  const paths = Map.groupBy(ROUTES, ({ path }) => path.replace(':id', '{id}'));
  return {
    openapi: '3.1.0',
    info: { title: 'Proviso', version: '1' },
    servers: [{ url: server }],
    security: [{ agent: [] }],
    components: {
      securitySchemes: { agent: { type: 'http', scheme: 'bearer' } },
      schemas: { problem: jsonSchemaOf(problemSchema, 'output') },
    },
    paths: {
      ...Object.fromEntries(
        [...paths].map(([path, routes]) => [
          path,
          Object.fromEntries(routes.map(({ method, tool }) => [method, operationOf(path, tool, method)])),
        ]),
      ),
      [ALERTS_PATH]: { post: alertsOperation() },
    },
  };
}

function alertsOperation(): object {
  const schema = jsonSchemaOf(receiveAlerts.input, 'input');
  return {
    ...operationOf(ALERTS_PATH, receiveAlerts),
    operationId: receiveAlerts.name,
    parameters: [
      { name: 'repository', in: 'query', required: true, schema: jsonSchemaOf(repositoryName, 'input') },
    ],
    requestBody: { required: true, content: { 'application/json': { schema } } },
  };
}

/** The arguments of a route without a body. */
function parametersOf(tool: Tool): object[] {
  const { properties, required } = inputSchemaOf(tool);
  return Object.entries(isObject(properties) ? properties : {}).map(([name, schema]) => ({
    name,
    in: name === 'id' ? 'path' : 'query',
    required: Array.isArray(required) && required.includes(name),
    schema,
  }));
}

function operationOf(path: string, tool: Tool, method = 'post'): object {
  return {
    operationId: path.startsWith('/v1/tools/') ? tool.name : `${tool.name}_by_path`,
    description: tool.description,
    'x-class': tool.class,
    'x-risk': tool.risk ?? 'high',
    ...(method !== 'post'
      ? { parameters: parametersOf(tool) }
      : {
          requestBody: { required: true, content: { 'application/json': { schema: inputSchemaOf(tool) } } },
        }),
    responses: {
      '2XX': {
        description: 'The result.',
        content: { 'application/json': { schema: jsonSchemaOf(tool.output, 'output') } },
      },
      default: {
        description: 'A refusal or an error.',
        content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/problem' } } },
      },
    },
  };
}
