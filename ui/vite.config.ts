import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  // The content security policy refuses data: URLs.
  build: { assetsInlineLimit: 0, target: "safari16" },
});
