// Times in the reader's own zone: https://docs.slack.dev/messaging/formatting-message-text#date-formatting

const DAY = 86_400_000;
const NEAR_DAYS = { "-1": "yesterday", 0: "today", 1: "tomorrow" };
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];

const day = (date, options) => date.toLocaleDateString(undefined, { year: "numeric", day: "numeric", ...options });
const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);
const twoDigits = (number) => String(number).padStart(2, "0");

const TOKENS = {
  date_num: (date) => `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`,
  date: (date) => day(date, { month: "long" }),
  date_short: (date) => day(date, { month: "short" }),
  date_long: (date) => day(date, { month: "long", weekday: "long" }),
  time: (date) => date.toLocaleTimeString(undefined, { timeStyle: "short" }),
  time_secs: (date) => date.toLocaleTimeString(undefined, { timeStyle: "medium" }),
  ago(date) {
    const seconds = (date - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? UNITS.at(-1);
    return new Intl.RelativeTimeFormat().format(Math.round(seconds / size), unit);
  },
};

export function formatDate(seconds, format) {
  const date = new Date(seconds * 1000);
  const near = NEAR_DAYS[Math.round((midnight(date) - midnight(Date.now())) / DAY)];
  return format.replace(/\{(\w+?)(_pretty)?\}/g, (whole, name, pretty) => {
    if (!Object.hasOwn(TOKENS, name)) return whole;
    return (pretty && near) || TOKENS[name](date);
  });
}
