<script lang="ts">
  import { onMount } from "svelte";
  import { api, type AgentClient } from "../app/api";
  import { Task } from "../app/task.svelte";
  import Badge from "../parts/Badge.svelte";
  import Failure from "../parts/Failure.svelte";

  let clients = $state.raw<AgentClient[]>([]);
  let change = $state<string>();
  const task = new Task();

  async function read(): Promise<void> {
    clients = await api.agentClients();
  }

  async function connect(client: string): Promise<void> {
    change = undefined;
    change = await api.connectAgent(client);
    await read();
  }

  onMount(() => void task.run(read));
</script>

<ul class="panel divided">
  {#each clients as { id, label, path, installed } (id)}
    <li class="row">
      <strong class="fixed">{label}</strong>
      <code class="muted one-line grow" title={path}>{path}</code>
      {#if installed}
        <Badge look={{ label: "Connected", tone: "good", icon: "check" }} />
      {:else}
        <button
          class="button"
          aria-label="Connect {label}"
          onclick={() => task.run(() => connect(id))}
        >
          Connect
        </button>
      {/if}
    </li>
  {/each}
</ul>
<Failure error={task.error} />
{#if change}<pre class="panel inset" role="status">{change}</pre>{/if}

<style>
  li {
    height: 42px;
    padding: 0 6px 0 14px;
  }

  strong {
    width: 110px;
  }
</style>
