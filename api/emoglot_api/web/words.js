// Numbers, times and the service's messages, as the page writes them.

export const number = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 });
export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const labelName = (label) => label.replace(/^sentiment_(.*)/, "$1 sentiment").replaceAll("_", " ");

export function duration(seconds) {
  if (seconds < 120) return `${Math.ceil(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

// A post's time, in UTC as in an export.
export const postTime = (iso) => `${new Date(iso).toISOString().slice(0, 19).replace("T", " ")} UTC`;

// When something happens on the service, in the user's zone unless another is given.
export function moment(iso, timeZone) {
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" };
  return new Date(iso).toLocaleString("en-GB", { ...parts, timeZone, timeZoneName: "short" });
}

export const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];
export const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

// The service words its messages for the command line. Here each flag is a control of the same
// name, so --text-column becomes “Text column”. The phrases listed first need more than that.
const REWORDED = [
  [/give --text-column 0/g, "choose “Whole lines” under “Text column”"],
  [/with --date-column ''/g, "by choosing “None” under “Date column”"],
  [/with --date-order dmy or --date-order mdy/g, "under “Date order”"],
  [/With --encoding (\S+),/g, "With $1 chosen,"],
  [/with --timezone/g, "under “Time zone”"],
  [/with --write-comments/g, "only when asked to"],
  [/ with `emoglot [^`]*`/g, ""],
  [/(`emoglot [a-z ]*[a-z]) --[^`]*`/g, "$1`"],
  [/(?<![\w'"-])`?--([a-z][a-z-]*[a-z])`?/g, (_, flag) => `“${capital(flag.replaceAll("-", " "))}”`],
];

export const forPage = (message) => REWORDED.reduce((text, [from, to]) => text.replace(from, to), message);
