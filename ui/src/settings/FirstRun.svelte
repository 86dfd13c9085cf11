<script lang="ts">
  import type { Status } from "../bindings/Status";
  import Title from "../parts/Title.svelte";
  import Accounts from "./Accounts.svelte";
  import Agents from "./Agents.svelte";
  import Section from "./Section.svelte";
  import TestNotification from "./TestNotification.svelte";
  import TryDemo from "./TryDemo.svelte";

  const { status, onfinish }: { status: Status; onfinish: () => void } = $props();
</script>

<div class="scroll">
  <div class="column stack">
    <div class="welcome row">
      <div class="grow">
        <Title>Welcome to Countersign</Title>
        <p class="muted">
          Your agent reads production and proposes a plan. Nothing changes until you approve it.
        </p>
      </div>
      {#if status.accounts.length > 0}
        <button class="button primary" onclick={onfinish}>Finish</button>
      {/if}
    </div>
    <div class="panel divided">
      {#if !status.demo}
        <Section title="Look around first" about="No sign-in needed."><TryDemo /></Section>
      {/if}
      <Section
        title="1. Sign in"
        about="The credential stays in your keyring. Agents never get it."
      >
        <Accounts accounts={status.accounts} />
      </Section>
      <Section title="2. Connect an agent" about="Adds Countersign to the agent's MCP servers.">
        <Agents />
      </Section>
      <Section title="3. Test notifications" about="You can approve a plan straight from one.">
        <TestNotification health={status.notifications} />
      </Section>
    </div>
  </div>
</div>

<style>
  .welcome {
    gap: var(--gutter);
    margin-bottom: 4px;
  }
</style>
