// An agent's connection to `countersign mcp`, through the official SDK.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** Gives a function that calls a tool, and throws the tool's error. */
export async function connect(name) {
  const client = new Client({ name, version: "1.0.0" });
  await client.connect(
    new StdioClientTransport({ command: "countersign", args: ["mcp"], env: process.env }),
  );
  // The SDK checks the list against the protocol's schema.
  await client.listTools();
  const call = async (tool, args) => {
    const { content, isError } = await client.callTool({ name: tool, arguments: args });
    const reply = JSON.parse(content[0].text);
    if (isError) throw Object.assign(new Error(reply.error.message), reply.error);
    return reply;
  };
  return { call, close: () => client.close() };
}
