// Uses an MCP server through the makers' TypeScript client, and prints all that it was told.
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

const { server, folder, command, url, token } = JSON.parse(process.argv[2]);
const capabilities = { roots: { listChanged: true }, sampling: {}, elicitation: { form: {} } };
const client = new Client({ name: "comparer", version: "1" }, { capabilities });
const seen = [];
const heard = [];
let root = `${folder}/first`;

client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
client.setRequestHandler(types.CreateMessageRequestSchema, ({ params }) => {
  seen.push(["sampling", params]);
  return { role: "assistant", model: "scripted", content: { type: "text", text: "Sampled" } };
});
client.setRequestHandler(types.ElicitRequestSchema, ({ params }) => {
  seen.push(["elicitation", params]);
  return { action: "accept", content: { name: "Typed" } };
});
client.fallbackNotificationHandler = async (notification) => heard.push(notification);

const note = async (name, answer) =>
  seen.push([name, await Promise.resolve(answer).catch(({ code, message }) => ({ code, message }))]);
const call = (name, args = {}, options) => note(name, client.callTool({ name, arguments: args }, undefined, options));
async function until(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
const says = (name, words) => until(async () => JSON.stringify(await client.callTool({ name, arguments: {} })).includes(words));
const hears = (method, words) => until(() => heard.find((n) => n.method === method && JSON.stringify(n).includes(words)));

async function filesystem() {
  await says("list_allowed_directories", root);
  await note("tools", client.listTools());
  const path = `${root}/notes.txt`;
  await call("write_file", { path, content: "Zoë\r\nline two\n" });
  await call("edit_file", { path, edits: [{ oldText: "two", newText: "2" }] });
  for (const name of ["read_text_file", "read_media_file"]) await call(name, { path });
  await call("read_multiple_files", { paths: [path, `${root}/none`] });
  await call("create_directory", { path: `${root}/inner` });
  for (const name of ["list_directory", "list_directory_with_sizes", "directory_tree"]) await call(name, { path: root });
  await call("search_files", { path: root, pattern: "*.txt" });
  await call("read_text_file", { path: 7 });
  await note("prompts", client.listPrompts());
  root = `${folder}/second`;
  await client.sendRootsListChanged();
  await says("list_allowed_directories", root);
  await call("read_text_file", { path });
}

async function everything() {
  await hears("notifications/message", "Roots updated");
  await note("tools", client.listTools());
  await note("prompts", client.listPrompts());
  await note("templates", client.listResourceTemplates());
  const { resources } = await client.listResources();
  const { uri } = resources[0];
  await note("resources", resources);
  await note("read", client.readResource({ uri }));
  await note("no resource", client.readResource({ uri: "demo://none" }));
  await note("prompt", client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }));
  const ref = { type: "ref/prompt", name: "completable-prompt" };
  await note("completion", client.complete({ ref, argument: { name: "department", value: "E" } }));
  await note("ping", client.ping());
  await call("echo", { message: "Zoë" });
  await call("get-sum", { a: 1, b: 2.5 });
  await call("get-sum", { a: "one" });
  await call("get-annotated-message", { messageType: "error", includeImage: true });
  await call("get-structured-content", { location: "Chicago" });
  for (const name of ["get-tiny-image", "get-resource-links", "get-roots-list", "trigger-elicitation-request"]) await call(name);
  await call("trigger-sampling-request", { prompt: "Hello" });
  const progress = [];
  await call("trigger-long-running-operation", { duration: 0.6, steps: 3 }, { onprogress: (p) => progress.push(p) });
  await note("progress", progress[0]);
  await note("level", client.setLoggingLevel("debug"));
  await note("subscribe", client.subscribeResource({ uri }));
  await note("log", hears("notifications/message", "Subscribe"));
  await client.callTool({ name: "toggle-subscriber-updates", arguments: {} });
  await note("updated", hears("notifications/resources/updated", uri));
  await client.callTool({ name: "toggle-subscriber-updates", arguments: {} });
  await note("unsubscribe", client.unsubscribeResource({ uri }));
}

await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
    : new StdioClientTransport({ command: command[0], args: command.slice(1), env: process.env }),
);
await note("server", [client.getServerVersion(), client.getInstructions()]);
await note("capabilities", client.getServerCapabilities());
await { filesystem, everything }[server]();
await client.close();
console.log(JSON.stringify(seen));
