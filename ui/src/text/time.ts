const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** A length of time in its two largest units, rounded down. */
export function span(ms: number): string {
  const whole = (unit: number, within = Infinity) => Math.floor((Math.max(ms, 0) % within) / unit);
  if (ms >= DAY) return `${whole(DAY)} d ${whole(HOUR, DAY)} h`;
  if (ms >= HOUR) return `${whole(HOUR)} h ${whole(MINUTE, HOUR)} min`;
  if (ms >= MINUTE) return `${whole(MINUTE)} min ${whole(SECOND, MINUTE)} s`;
  return `${whole(SECOND)} s`;
}

/** Whether `span` shows seconds for this length of time, or will within a minute. */
export function countsSeconds(ms: number): boolean {
  return ms > 0 && ms < HOUR + MINUTE;
}

/** "5 min ago", or the date once a week has passed. */
export function ago(time: string, now: number): string {
  const passed = now - Date.parse(time);
  if (passed < MINUTE) return "just now";
  if (passed < HOUR) return `${Math.floor(passed / MINUTE)} min ago`;
  if (passed < DAY) return `${Math.floor(passed / HOUR)} h ago`;
  if (passed < 7 * DAY) return `${Math.floor(passed / DAY)} d ago`;
  return date(time);
}

export const date = (time: string): string => DATE.format(Date.parse(time));
export const moment = (time: string): string => MOMENT.format(Date.parse(time));
export const timeOfDay = (time: string): string => CLOCK.format(Date.parse(time));
