<script lang="ts">
  import { api } from "../app/api";
  import { Task } from "../app/task.svelte";
  import type { AuditVerdict } from "../bindings/AuditVerdict";
  import Failure from "../parts/Failure.svelte";
  import Notice from "../parts/Notice.svelte";
  import { sentence } from "../text/words";

  let verdict = $state.raw<AuditVerdict>();
  const verifying = new Task();

  async function verify(): Promise<void> {
    verdict = undefined;
    verdict = await api.verifyAudit();
  }
</script>

<div class="row">
  <p class="grow">Export it with <code>countersign audit export</code>.</p>
  <button class="button" onclick={() => verifying.busy || verifying.run(verify)}>
    {verifying.busy ? "Verifying…" : "Verify the log"}
  </button>
</div>
<Failure error={verifying.error} />
{#if verdict}
  <Notice
    tone={verdict.intact ? "good" : "danger"}
    icon={verdict.intact ? "shield" : "danger"}
    title={sentence(verdict.message)}
  />
{/if}
