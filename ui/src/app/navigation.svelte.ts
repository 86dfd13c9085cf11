import type { PlanId } from "../bindings/PlanId";

export type Tab = "inbox" | "history" | "settings";

class Navigation {
  tab = $state<Tab>("inbox");
  /** The plan shown over the tab. */
  plan = $state<PlanId | null>(null);
  /** Whether that plan took the place of one that the person was about to decide. */
  swapped = $state(false);
  /** Whether the person has yet to decide the shown plan. An agent that ends it changes nothing. */
  deciding = false;

  go(tab: Tab): void {
    this.tab = tab;
    this.plan = null;
    this.deciding = false;
  }

  /** Follows a request from outside the window, which an agent can make too. */
  summon(plan: PlanId | null): void {
    if (plan) this.open(plan, this.deciding);
    else if (!this.deciding) this.go("inbox");
  }

  open(plan: PlanId, swapped = false): void {
    if (plan === this.plan) return;
    if (this.tab === "settings") this.tab = "inbox";
    this.plan = plan;
    this.swapped = swapped;
    // The next request may come before this plan is drawn.
    this.deciding = swapped;
  }
}

export const navigation = new Navigation();
