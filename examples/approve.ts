// npm install openapi-fetch && npx openapi-typescript "$HILBOT_URL/openapi.json" -o hilbot.d.ts
import createClient from "openapi-fetch";
import type { paths } from "./hilbot";

const headers = { Authorization: `Bearer ${process.env.HILBOT_TOKEN}` };
const hilbot = createClient<paths>({ baseUrl: process.env.HILBOT_URL, headers });
function ok<T>({ data, error }: { data?: T; error?: { error: { message: string } } }): T {
  if (data === undefined) throw new Error(error?.error.message);
  return data;
}

const content = { kind: "approval", action: "refund", arguments: { amount: 250 } } as const;
let request = ok(await hilbot.POST("/v1/requests", { body: { run: { id: "order-17" }, key: "refund", content } }));
const params = { path: { id: request.id } }, token = crypto.randomUUID();
while (!request.decision) request = ok(await hilbot.GET("/v1/requests/{id}", { params: { ...params, query: { wait: 60 } } }));
if (request.decision.outcome !== "approved") process.exit(1);
if (ok(await hilbot.POST("/v1/requests/{id}/claim", { params, body: { token } })).won) {
  console.log("Refunding", { ...content.arguments, ...request.patch });
  ok(await hilbot.POST("/v1/requests/{id}/result", { params, body: { token, status: "succeeded" } }));
}
