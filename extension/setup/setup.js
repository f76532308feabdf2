import { loadSettings, saveSettings } from "../messages.js";
import { byId } from "../panel/conversation.generated.js";
import { speechRecognition } from "../panel/voice.js";
import { checkSettings } from "./check.js";

const address = byId("address", HTMLInputElement);
const key = byId("key", HTMLInputElement);

/**
 * @param {string} buttonId
 * @param {string} verdictId
 * @param {() => Promise<string>} attempt
 */
async function report(buttonId, verdictId, attempt) {
  const [button, verdict] = [byId(buttonId, HTMLButtonElement), byId(verdictId, HTMLElement)];
  button.disabled = true;
  Object.assign(verdict, { className: "", textContent: "Checking…" });
  try {
    verdict.textContent = await attempt();
  } catch (problem) {
    Object.assign(verdict, { className: "is-problem", textContent: /** @type {Error} */ (problem).message });
  }
  button.disabled = false;
}

async function connect() {
  const settings = await checkSettings(address.value, key.value);
  await saveSettings(settings);
  address.value = settings.gatewayUrl;
  const [{ shortcut }] = await chrome.commands.getAll();
  const isExposed = /^http:\/\/(?!(localhost|127\.[\d.]+|\[::1\])(:|\/|$))/.test(settings.gatewayUrl);
  const warning = isExposed
    ? " This address is not encrypted, so others on the network can read the key and your pages."
    : "";
  return `Connected. On any page, click the Glovebox icon${shortcut ? ` or press ${shortcut}` : ""}.${warning}`;
}

async function allowMicrophone() {
  if (!speechRecognition()) throw new Error("This browser has no speech recognition. You can still type.");
  const sound = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ name }) => {
    throw new Error(
      name === "NotAllowedError"
        ? "The microphone is blocked. Allow it from the icon in the address bar, and try again."
        : "No microphone was found. You can still type.",
    );
  });
  for (const track of sound.getTracks()) track.stop();
  return "The microphone is allowed. In the panel, hold its button or Alt+M, and speak.";
}

byId("form", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  report("connect", "verdict", connect);
};
byId("microphone", HTMLElement).onclick = () => report("microphone", "microphone-verdict", allowMicrophone);

const saved = await loadSettings();
if (saved) [address.value, key.value] = [saved.gatewayUrl, saved.key];
else key.focus();
