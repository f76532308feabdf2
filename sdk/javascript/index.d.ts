// The package's types. Its code is in web/shared/client, from which `scripts/declare-client` writes generated/.
export type * from "./api.js";
export type { RetryOptions, TurnOptions } from "./generated/client.js";
export {
  GatewayClient,
  GatewayError,
  newIdempotencyKey,
  sessionPath,
  TurnError,
} from "./generated/client.js";
