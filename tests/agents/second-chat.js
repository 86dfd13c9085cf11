// The resume command: a new chat that knows nothing, finds the approved plan and finishes it.

import { connect } from "./client.js";

const { call, close } = await connect("second-chat");
const { plans } = await call("list_plans", { state: "active" });
const plan_id = plans[0].id;
const { steps } = await call("resume_plan", { plan_id });
const { number } = steps.find(({ state }) => state === "waiting");

const vercel = (method, path) => call("call_api", { provider: "vercel", method, path, plan_id });
const { deployments } = await vercel("GET", "/v7/deployments?app=storefront&state=BUILDING");
await vercel("PATCH", `/v12/deployments/${deployments[0].uid}/cancel`);
await call("update_step", { plan_id, step: number, state: "done", note: "Cancelled it." });
await close();
