import { onMount } from "svelte";
import type { Event } from "../bindings/Event";
import { api } from "./api";

type Handler = (event: Event) => void;

const handlers = new Set<Handler>();

/** Starts passing the app's events on. Nothing should be read before, or a change could be missed. */
export async function connect(): Promise<void> {
  await api.onEvent((event) => handlers.forEach((handle) => handle(event)));
}

/** Handles the app's events for as long as the calling component is shown. */
export function onAppEvent(handle: Handler): void {
  onMount(() => {
    handlers.add(handle);
    return () => handlers.delete(handle);
  });
}
