// Starts Vercel Labs' emulators with one project and its repository, and prints their addresses.
import { createEmulator } from "emulate";

const { PROVIDER_TOKEN: token } = process.env;
const seed = {
  tokens: { [token]: { login: "oncall" } },
  vercel: { users: [{ username: "oncall" }], teams: [{ slug: "initech" }] },
  github: {
    users: [{ login: "oncall" }],
    repos: [{ owner: "oncall", name: "site", auto_init: true }],
  },
};

async function start(service) {
  const { url } = await createEmulator({ service, port: 0, seed });
  return url.replace("localhost", "127.0.0.1");
}

async function send(method, url, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const reply = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${url}: ${await reply.text()}`);
  return reply.json();
}

const vercel = await start("vercel");
const github = await start("github");

const repo = await send("GET", `${github}/repos/oncall/site`);
const { commit } = await send("PUT", `${github}/repos/oncall/site/contents/.nvmrc`, {
  message: "Use the latest Node",
  content: btoa("latest\n"),
});
await send("POST", `${vercel}/v11/projects?slug=initech`, {
  name: "site",
  gitRepository: { type: "github", org: "oncall", repo: "site", repoId: repo.id },
  environmentVariables: [
    { key: "API_KEY", value: "planted-value", type: "plain", target: ["production"] },
  ],
});
const deployment = await send("POST", `${vercel}/v13/deployments?slug=initech`, {
  name: "site",
  target: "production",
  gitSource: { type: "github", ref: "main", sha: commit.sha, repoId: repo.id },
  meta: { githubCommitSha: commit.sha, githubCommitRef: "main" },
});

console.log(JSON.stringify({ vercel, github, deployment: deployment.id }));
