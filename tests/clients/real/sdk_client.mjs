// Drives the shim with the TypeScript SDK's client. Usage: node THIS SHIM ARGS...
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "check-sdk", version: "1" }, { capabilities: { roots: {} } });
const protocolErrors = [];
client.onerror = (error) => protocolErrors.push(error);
client.setRequestHandler(ListRootsRequestSchema, () => ({
  roots: [{ uri: `file://${process.cwd()}` }],
}));
await client.connect(new StdioClientTransport({ command, args: [...args, "--json"] }));

async function call(name, values) {
  const { content } = await client.callTool({ name, arguments: values });
  return JSON.parse(content[0].text);
}

assert.match(client.getInstructions(), /recall/);
const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).join(" "));

const stored = await call("remember", { content: "Đường dẫn → staging listens on 8081 🎉" });
assert.equal(stored.project, "work");
const found = await call("search", { query: "staging" });
assert.equal(found.results[0].id, stored.id);
assert.match(found.results[0].text, /Đường dẫn → .* 🎉/u);
assert.equal((await call("search", { limit: "many" })).error.field, "limit");

await client.ping();
await client.close();
assert.deepEqual(protocolErrors, []);
