const KEY = "theme";

export function savedTheme(): string {
  return localStorage.getItem(KEY) ?? "system";
}

/** `light`, `dark` or `system`. */
export function applyTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
}

export function saveTheme(theme: string): void {
  applyTheme(theme);
  localStorage.setItem(KEY, theme);
}
