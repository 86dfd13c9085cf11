// Makes calls with @vercel/sdk or octokit for a test: a line of JSON in, a line of JSON out.
import { createInterface } from "node:readline";

const { GATEWAY_URL: url, GATEWAY_PASS: pass } = process.env;

const libraries = {
  async vercel() {
    const { Vercel } = await import("@vercel/sdk");
    return new Vercel({ serverURL: url, bearerToken: pass });
  },
  async octokit() {
    const { Octokit } = await import("octokit");
    return new Octokit({ baseUrl: url, auth: pass });
  },
};

const client = await libraries[process.argv[2]]();

for await (const line of createInterface({ input: process.stdin })) {
  const { name, args } = JSON.parse(line);
  const path = name.split(".");
  const method = path.pop();
  const owner = path.reduce((object, key) => object[key], client);
  try {
    console.log(JSON.stringify({ value: (await owner[method](...args)) ?? null }));
  } catch (error) {
    const status = error.statusCode ?? error.status;
    console.log(JSON.stringify({ error: { status, message: error.message } }));
  }
}
