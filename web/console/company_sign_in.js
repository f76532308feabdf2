// Signs in at the company's provider: OAuth's authorization code flow, with PKCE.
import { answerTo } from "./transfers.js";

/** @param {Uint8Array} bytes */
function toBase64Url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

const randomWord = () => toBase64Url(crypto.getRandomValues(new Uint8Array(32)));

export class CompanySignIn {
  #root;
  #item;
  #answer = new URLSearchParams(location.search);

  /** @param {string} root the console's address, to which the provider sends the browser back */
  constructor(root) {
    this.#root = root;
    this.#item = `sign-in ${root}`;
  }

  /** Whether it was the provider that sent the browser here. */
  get hasAnswered() {
    return this.#answer.has("code") || this.#answer.has("error");
  }

  async isOffered() {
    return (await this.#provider()) !== null;
  }

  /** Leaves for the provider's page. */
  async begin() {
    if (!isSecureContext)
      throw new Error("A company's sign-in needs https. Open the console at such an address.");
    const provider = await this.#provider();
    if (!provider) throw new Error("This gateway no longer has a company's sign-in. Use a key.");
    const address = new URL(provider.authorization_endpoint);
    if (!/^https?:$/.test(address.protocol))
      throw new Error("The provider's sign-in page is no web address.");
    const [state, verifier] = [randomWord(), randomWord()];
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
    const request = {
      response_type: "code",
      client_id: provider.client_id,
      redirect_uri: this.#root,
      scope: provider.scope,
      audience: provider.audience,
      state,
      // Some providers insist on one. It goes into the ID token, which is not used.
      nonce: randomWord(),
      code_challenge: toBase64Url(new Uint8Array(digest)),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(request)) address.searchParams.set(name, value);
    sessionStorage.setItem(this.#item, JSON.stringify({ state, verifier, place: location.hash }));
    location.assign(address);
  }

  /**
   * Takes the provider's answer out of the address, and goes back to where the sign-in began.
   * @returns {Promise<string>} the access token
   */
  async finish() {
    const begun = JSON.parse(sessionStorage.getItem(this.#item) ?? "null");
    sessionStorage.removeItem(this.#item);
    history.replaceState(null, "", this.#root + (begun?.place ?? ""));
    if (!begun || begun.state !== this.#answer.get("state"))
      throw new Error("That sign-in was not begun in this tab. Sign in again.");
    const refusal = this.#answer.get("error_description") || this.#answer.get("error");
    if (refusal) throw new Error(`The provider did not sign you in: ${refusal}`);
    const { access_token } = await answerTo(`${this.#root}api/sign-in`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({
        code: this.#answer.get("code"),
        code_verifier: begun.verifier,
        redirect_uri: this.#root,
      }),
    });
    return access_token;
  }

  /** @returns {Promise<{authorization_endpoint: string, client_id: string, scope: string, audience: string} | null>} */
  async #provider() {
    return (await answerTo(`${this.#root}api/sign-in`)).oidc;
  }
}
