/** @param {number} ms */
export function formatDuration(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60000)} min ${Math.floor((ms % 60000) / 1000)} s`;
}

/**
 * Empty unless both events have a time.
 * @param {string | undefined} from
 * @param {string | undefined} to
 */
export function timeBetween(from, to) {
  return from && to ? formatDuration(Date.parse(to) - Date.parse(from)) : "";
}
