// Investigates, finds that it may not write, proposes one plan, and waits until it is killed.

import assert from "node:assert/strict";
import { connect } from "./client.js";

const { call } = await connect("first-chat");
const report = await call("investigate", { project: "storefront" });
assert.equal(report.diagnosis, "flaky_build");

const path = `/v12/deployments/${process.argv[2]}/cancel`;
await assert.rejects(call("call_api", { provider: "vercel", method: "PATCH", path }), {
  code: "scope_missing",
});
const { routes } = await call("get_access", { search: "cancel deployment" });
const { scopes } = routes.find(({ route }) => route.endsWith("/cancel"));

const { target, deployment, finding } = report;
const plan = await call("propose_plan", {
  request: "Why is storefront failing? Fix it.",
  title: "Redeploy storefront and cancel the stuck preview",
  finding,
  steps: [
    { title: "Redeploy", target, action: { type: "redeploy", deployment } },
    { title: "Cancel the stuck preview", target, scopes },
  ],
});
console.log(plan.id);
for (;;) await call("wait_for_plan", { plan_id: plan.id });
