// How each state is named and drawn, so that it looks the same on every screen.

import type { PlanState } from "../bindings/PlanState";
import type { Provider } from "../bindings/Provider";
import type { Risk } from "../bindings/Risk";
import type { StepState } from "../bindings/StepState";
import type { IconName } from "../parts/icons";

export type Tone = "neutral" | "accent" | "good" | "caution" | "danger";

export interface Look {
  label: string;
  tone: Tone;
  icon: IconName;
}

export const PLAN_STATES: Record<PlanState, Look> = {
  pending: { label: "Needs approval", tone: "caution", icon: "clock" },
  active: { label: "Running", tone: "accent", icon: "running" },
  done: { label: "Done", tone: "good", icon: "done" },
  failed: { label: "Failed", tone: "danger", icon: "failed" },
  rejected: { label: "Rejected", tone: "neutral", icon: "barred" },
  stopped: { label: "Stopped", tone: "danger", icon: "stop" },
  expired: { label: "Expired", tone: "neutral", icon: "clock" },
  replaced: { label: "Replaced", tone: "neutral", icon: "swap" },
};

export const STEP_STATES: Record<StepState, Look> = {
  waiting: { label: "Waiting", tone: "neutral", icon: "clock" },
  running: PLAN_STATES.active,
  done: PLAN_STATES.done,
  failed: PLAN_STATES.failed,
  skipped: { label: "Skipped", tone: "neutral", icon: "barred" },
  unknown: { label: "Outcome unknown", tone: "caution", icon: "question" },
};

export const RISKS: Record<Risk, Look> = {
  low: { label: "Low risk", tone: "neutral", icon: "info" },
  medium: { label: "Medium risk", tone: "caution", icon: "caution" },
  high: { label: "High risk", tone: "danger", icon: "danger" },
};

export const PROVIDERS: Record<Provider, string> = { vercel: "Vercel", github: "GitHub" };
