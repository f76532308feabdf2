// The editor's schedule, with the values that its runs get.
import { make } from "../../shared.js";
import { suggest } from "../../widgets.js";
import { inputForm } from "../input_form.js";
import { choiceValue, textValue } from "../values.js";
import { optional, readAll } from "./parts.js";

/** @type {[string, string][]} */
const USUAL_TIMES = [
  ["0 7 * * 1-5", "Weekdays at 07:00"],
  ["0 7 * * *", "Every day at 07:00"],
  ["0 7 * * 1", "Mondays at 07:00"],
  ["0 7 1 * *", "The first of the month at 07:00"],
  ["0 * * * *", "Every hour"],
];

/**
 * @param {Record<string, any> | undefined} schedule
 * @param {import("./parts.js").Part} parameters whose changes it follows
 * @returns {import("./parts.js").Part}
 */
export function schedulePart(schedule, parameters) {
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { cron, time_zone, missed, overlap, input, ...rest } = schedule ?? { time_zone: ownZone };
  const values = {
    cron: textValue("When, as cron", cron, { required: true, placeholder: "0 7 * * 1-5" }),
    time_zone: textValue("Time zone", time_zone, { placeholder: "UTC" }),
    missed: choiceValue("If the time was missed", missed, [
      [missed === "run" ? missed : undefined, "Run once, late"],
      ["skip", "Skip it"],
    ]),
    overlap: choiceValue("If the last run goes on", overlap, [
      [overlap === "skip" ? overlap : undefined, "Skip the new one"],
      ["run", "Run both"],
    ]),
  };

  let inputs = inputForm(undefined, {});
  let known = input ?? {};
  const holder = make("fieldset", "bare");
  const follow = () => {
    try {
      known = { ...known, ...inputs.read() };
      inputs = inputForm(parameters.read(), known);
      holder.replaceChildren(make("legend", "", "The values that it runs with"), inputs.element);
      holder.hidden = !inputs.element.hasChildNodes();
    } catch {
      // Something is half written. Saving says what, and until then the earlier controls stay.
    }
  };
  parameters.element.addEventListener("change", follow);
  follow();

  const readInput = () => {
    const given = inputs.read();
    return Object.values(given).some((value) => value !== undefined) ? given : undefined;
  };
  return optional(
    "Run on a schedule",
    Boolean(schedule),
    () => readAll({ ...values, input: { read: readInput } }, { read: () => rest }),
    make("div", "fields", ...Object.values(values).map((value) => value.element)),
    make(
      "p",
      "quiet hint",
      "Cron is minute, hour, day, month and weekday: 0 7 * * 1-5 is 07:00 on weekdays.",
    ),
    holder,
    suggest(values.cron.control, "usual-times", USUAL_TIMES),
    suggest(
      values.time_zone.control,
      "time-zones",
      Intl.supportedValuesOf("timeZone").map((zone) => [zone, ""]),
    ),
  );
}
