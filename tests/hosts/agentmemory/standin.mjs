// Stands in for the iii engine, which no registry has: HTTP routing and an in-memory key-value store for the
// unmodified AgentMemory worker. It listens on one free loopback port, for the worker and for clients, and prints it.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { json } from "node:stream/consumers";
import { WebSocketServer } from "ws";

const routes = [];
const functions = new Set();
const pending = new Map();
const scopes = new Map();
let worker;

const table = (name) => scopes.get(name) ?? scopes.set(name, new Map()).get(name);
const state = {
  "state::get": ({ scope, key }) => table(scope).get(key),
  "state::set": ({ scope, key, value }) => table(scope).set(key, value).get(key),
  "state::delete": ({ scope, key }) => void table(scope).delete(key),
  "state::list": ({ scope }) => [...table(scope).values()],
  "state::update": ({ scope, key, ops }) => {
    const value = table(scope).get(key) ?? {};
    for (const op of ops) if (op.type === "set") value[op.path] = op.value;
    return table(scope).set(key, value).get(key);
  },
};

function invoke(function_id, data) {
  if (!functions.has(function_id)) return { result: state[function_id]?.(data) ?? null };
  const invocation_id = randomUUID();
  worker.send(JSON.stringify({ type: "invokefunction", invocation_id, function_id, data }));
  return new Promise((resolve) => pending.set(invocation_id, resolve));
}

async function receive(socket, message) {
  if (message.type === "registerfunction") {
    worker = socket;
    functions.add(message.id);
  } else if (message.type === "registertrigger" && message.trigger_type === "http") {
    const pattern = new RegExp(`^${message.config.api_path.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`);
    routes.push({ ...message.config, pattern, function_id: message.function_id });
  } else if (message.type === "invocationresult") {
    pending.get(message.invocation_id)?.(message);
    pending.delete(message.invocation_id);
  } else if (message.type === "invokefunction") {
    const { invocation_id } = message;
    const { result, error } = await invoke(message.function_id, message.data);
    if (invocation_id) socket.send(JSON.stringify({ type: "invocationresult", invocation_id, result, error }));
  }
}

async function answer(incoming) {
  const { method, headers } = incoming;
  const { pathname, searchParams } = new URL(incoming.url, "http://127.0.0.1");
  const route = routes.find(({ http_method, pattern }) => http_method === method && pattern.test(pathname));
  if (!route) return { status_code: 404, body: {} };
  const request = {
    method,
    headers,
    path_params: route.pattern.exec(pathname).groups ?? {},
    query_params: Object.fromEntries(searchParams),
    body: await json(incoming).catch(() => null),
  };
  for (const middleware of route.middleware_function_ids ?? []) {
    const { result } = await invoke(middleware, { request });
    if (result.action === "respond") return result.response;
  }
  const { result, error } = await invoke(route.function_id, request);
  return error ? { status_code: 500, body: { error: error.message } } : result;
}

const server = http.createServer(async (incoming, outgoing) => {
  const { status_code, body } = await answer(incoming);
  outgoing.writeHead(status_code, { "content-type": "application/json" }).end(JSON.stringify(body));
});
new WebSocketServer({ server }).on("connection", (socket) =>
  socket.on("message", (bytes) => receive(socket, JSON.parse(bytes))),
);
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
