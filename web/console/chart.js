// Stacked bars, one for each day.
import { make } from "./shared.js";

/** @param {string} day such as 2030-01-31 */
function shortDay(day) {
  return new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
}

/**
 * The least of 1, 2, 5, 10, 20… that is not below the value.
 * @param {number} value
 */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {string} title
 * @param {string[]} days
 * @param {{name: string, values: number[]}[]} series
 * @param {(value: number) => string} format
 */
export function barChart(title, days, series, format) {
  const totals = days.map((_, at) => series.reduce((total, { values }) => total + values[at], 0));
  const top = roundedUp(Math.max(...totals));
  const bars = days.map((day, at) => {
    const pieces = series.map(({ values }, number) => {
      const piece = make("span", `series-${number}`);
      piece.style.height = `${(100 * values[at]) / top}%`;
      return piece;
    });
    const label = `${shortDay(day)}: ${format(totals[at])}`;
    return Object.assign(make("div", "bar", ...pieces), { role: "img", ariaLabel: label, title: label });
  });
  /** @param {string} className @param {string[]} labels */
  const axis = (className, labels) =>
    Object.assign(make("div", className, ...labels.map((label) => make("span", "", label))), {
      ariaHidden: "true",
    });
  return make(
    "figure",
    "card",
    make("figcaption", "", title),
    make(
      "div",
      "chart",
      axis("chart-values", [top, top / 2, 0].map(format)),
      make("div", "bars", ...bars),
      axis("chart-days", [days[0], days[days.length - 1]].map(shortDay)),
    ),
    make(
      "p",
      "legend",
      ...series.map(({ name }, number) => make("span", "", make("i", `series-${number}`), name)),
    ),
  );
}
