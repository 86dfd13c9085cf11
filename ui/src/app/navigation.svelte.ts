import type { PlanId } from "../bindings/PlanId";

export type Tab = "inbox" | "history" | "settings";

class Navigation {
  tab = $state<Tab>("inbox");
  /** The plan shown over the tab. */
  plan = $state<PlanId | null>(null);
  /** Whether that plan took the place of one that the person was about to decide. */
  swapped = $state(false);

  go(tab: Tab): void {
    this.tab = tab;
    this.plan = null;
  }

  open(plan: PlanId, swapped = false): void {
    if (plan === this.plan) return;
    if (this.tab === "settings") this.tab = "inbox";
    this.plan = plan;
    this.swapped = swapped;
  }
}

export const navigation = new Navigation();
