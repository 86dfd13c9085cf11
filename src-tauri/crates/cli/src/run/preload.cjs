// Loaded into every Node program under `countersign run`. It sends calls for the providers' APIs
// to the gateway. It is a convenience, not a guard: the gateway decides, and the sandbox confines.
"use strict";
{
  const { realpathSync } = require("node:fs");

  const { env, argv } = process;
  const gateway = env.COUNTERSIGN_GATEWAY;
  const teamPasses = new Map(Object.entries(JSON.parse(env.COUNTERSIGN_TEAM_PASSES ?? "{}")));
  const usualPasses = new Map([
    ["https://api.vercel.com", env.VERCEL_TOKEN],
    ["https://api.github.com", env.GH_TOKEN],
  ]);

  /** @returns {boolean} */
  const isVercelCommand = () => {
    try {
      return /[\\/]vercel[\\/]dist[\\/](vc|index)\.js$/.test(realpathSync(argv[1]));
    } catch {
      return false;
    }
  };

  // `vercel` takes its API address from a flag only, and one token for the team in `--scope`.
  if (gateway && isVercelCommand()) {
    const words = argv.flatMap((word) => word.split("="));
    const team = words.find((_, index) => ["--scope", "-S", "--team"].includes(words[index - 1]));
    if (teamPasses.has(team)) env.VERCEL_TOKEN = teamPasses.get(team);
    const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
    if (!words.includes("--api")) argv.splice(end, 0, `--api=${gateway}`);
  }

  // @vercel/sdk and octokit both call the global `fetch`.
  const plainFetch = globalThis.fetch;
  if (gateway && plainFetch) {
    globalThis.fetch = async function fetch(input, options) {
      const address = String(input?.url ?? input);
      const origin = [...usualPasses.keys()].find((it) => address.startsWith(`${it}/`));
      if (!origin) return plainFetch(input, options);

      const request = new Request(input, options);
      const url = new URL(gateway + address.slice(origin.length));
      const headers = new Headers(request.headers);
      const teamPass = origin.includes("vercel") && teamPasses.get(url.searchParams.get("slug"));
      if (teamPass || !headers.get("authorization")?.includes(" csp_")) {
        headers.set("authorization", `Bearer ${teamPass || usualPasses.get(origin) || ""}`);
      }
      const { method, signal, redirect } = request;
      const body = request.body && (await request.arrayBuffer());
      return plainFetch(url, { method, headers, body, signal, redirect });
    };
  }
}
