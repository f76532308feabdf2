// What the console shares with the extension.
export { GatewayClient, GatewayError, sessionPath } from "../shared/client/client.js";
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
