// The errors of a request, and which of them are transient and worth a retry.

const TRANSIENT_CODES = [
  "unreachable",
  "timeout",
  "rate_limited",
  "no_capacity",
  "storage_failed",
  "session_moved",
];

/** `code` is one of the API's, or else `unreachable` or `not_a_gateway`. */
export class GatewayError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{status?: number, retryAfterS?: number, requestId?: string, cause?: unknown}} [details]
   */
  constructor(code, message, { status = 0, retryAfterS = 0, requestId = "", cause } = {}) {
    super(message, { cause });
    this.name = "GatewayError";
    this.code = code;
    this.status = status;
    this.retryAfterS = retryAfterS;
    this.requestId = requestId;
  }

  get mayPass() {
    return TRANSIENT_CODES.includes(this.code);
  }
}

/** A turn ended without what was asked for. `done` has its session, its text and its cost. */
export class TurnError extends GatewayError {
  /**
   * @param {string} code
   * @param {string} message
   * @param {import("#api").Done} done
   */
  constructor(code, message, done) {
    super(code, message);
    this.name = "TurnError";
    this.done = done;
  }
}

/** @param {Response} response one that is not what was asked for */
export async function refusalIn(response) {
  const { status, url, headers } = response;
  const retryAfterS = Number(headers.get("Retry-After")) || 0;
  const error = (await response.json().catch(() => null))?.error;
  if (typeof error?.code === "string" && typeof error.request_id === "string") {
    return new GatewayError(error.code, error.message, { status, retryAfterS, requestId: error.request_id });
  }
  const { host } = new URL(url);
  // A proxy answers so while the gateway behind it is down.
  if (status >= 500 || status === 429) {
    const message = `${host} answered with HTTP status ${status}.`;
    return new GatewayError("unreachable", message, { status, retryAfterS });
  }
  return new GatewayError("not_a_gateway", `${host} answered, but not as a Glovebox gateway.`, { status });
}
