// oidc-provider as the OAuth server, and before each stand-in an API that takes only its tokens.
// Prints their addresses, and that of the controls through which the test acts and looks.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, json } from "node:stream/consumers";
import Provider from "oidc-provider";

const { scopes, vercel, github } = JSON.parse(process.env.SETUP);
const seen = { calls: [], grants: [], revoked: 0 };
const accessTokens = [];

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const issuer = await listen((request, reply) =>
  request.url.startsWith("/interaction/") ? consent(request, reply) : serve(request, reply),
);
const provider = new Provider(issuer, {
  clients: [
    {
      client_id: "countersign",
      application_type: "native",
      token_endpoint_auth_method: "none",
      redirect_uris: ["http://127.0.0.1:17463/callback"],
      grant_types: [
        "authorization_code",
        "refresh_token",
        "urn:ietf:params:oauth:grant-type:device_code",
      ],
    },
  ],
  scopes: ["openid", "offline_access", ...scopes],
  features: {
    devInteractions: { enabled: false },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
  },
  pkce: { required: () => true },
  // Using a refresh token twice then ends the whole grant.
  rotateRefreshToken: true,
});
const serve = provider.callback();
provider.on("grant.success", (context) => seen.grants.push(context.oidc.params.grant_type));
provider.on("grant.revoked", () => (seen.revoked += 1));
provider.on("access_token.saved", (token) => accessTokens.push(token));

async function consent(request, reply) {
  const { params } = await provider.interactionDetails(request, reply);
  const grant = new provider.Grant({ accountId: "oncall", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: "oncall" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, reply, result);
}

function api(standIn) {
  return listen(async (request, reply) => {
    const { method, url: path } = request;
    const token = await provider.AccessToken.find(request.headers.authorization.split(" ")[1]);
    if (!token) return reply.writeHead(401, { "content-type": "application/json" }).end("{}");
    seen.calls.push({ method, path, scopes: [...token.scopes].sort() });
    const answer = await fetch(standIn.url + path, {
      method,
      headers: { authorization: `Bearer ${standIn.token}`, "content-type": "application/json" },
      body: method === "GET" ? undefined : await buffer(request),
    });
    reply.writeHead(answer.status, { "content-type": answer.headers.get("content-type") });
    reply.end(await answer.text());
  });
}

/** Does what the person's browser would: follows the link, and types the code if there is one. */
async function browse({ url, code }) {
  const cookies = new Map();
  async function open(address, form) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const sending = form && { method: "POST", body: new URLSearchParams(form) };
    const reply = await fetch(address, { headers, redirect: "manual", ...sending });
    for (const cookie of reply.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    const next = reply.headers.get("location");
    return next ? open(new URL(next, address)) : reply.text();
  }
  const page = await open(url);
  if (!code) return page;
  const [, xsrf] = page.match(/name="xsrf" value="(.*?)"/);
  return open(url, { xsrf, user_code: code, confirm: "yes" });
}

const commands = {
  "/browse": browse,
  "/end-access-tokens": () => Promise.all(accessTokens.splice(0).map((it) => it.destroy())),
  "/take-seen": () => ({ ...seen, calls: seen.calls.splice(0), grants: seen.grants.splice(0) }),
};
const controls = await listen(async (request, reply) =>
  reply.end(JSON.stringify(await commands[request.url](await json(request)))),
);

console.log(JSON.stringify({ issuer, controls, vercel: await api(vercel), github: await api(github) }));
