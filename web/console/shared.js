// What the console shares with the extension.
export { GatewayClient, GatewayError, newIdempotencyKey, sessionPath } from "../shared/client/client.js";
export { refusalIn } from "../shared/client/errors.js";
export {
  ApprovalCard,
  button,
  byId,
  ConversationView,
  formatCost,
  icon,
  make,
  QuestionCard,
} from "../shared/conversation/index.js";
