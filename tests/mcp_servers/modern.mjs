// A server that the MCP project's own library makes speak revision 2026-07-28: on stdio, or on $PORT.
// usage: node modern.mjs FOLDER_OF_THE_PACKAGES
import http from "node:http";
import { createRequire } from "node:module";

const require = createRequire(process.argv[2] + "/");
const { McpServer, createMcpHandler, fromJsonSchema } = require("@modelcontextprotocol/server");

function make() {
  const server = new McpServer({ name: "modern", version: "1" });
  const inputSchema = fromJsonSchema({
    type: "object",
    properties: { message: { type: "string", "x-mcp-header": "Message" } },
    required: ["message"],
  });
  server.registerTool("echo", { inputSchema }, ({ message }) => ({
    content: [{ type: "text", text: `Echo: ${message}` }],
  }));
  return server;
}

if (process.env.PORT) {
  const handler = createMcpHandler(make);
  http
    .createServer(async (request, response) => {
      const { method, headers } = request;
      const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
      const reply = await handler.fetch(new Request(`http://127.0.0.1${request.url}`, { method, headers, body }));
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    })
    .listen(process.env.PORT, "127.0.0.1");
} else {
  require("@modelcontextprotocol/server/stdio").serveStdio(make);
}
