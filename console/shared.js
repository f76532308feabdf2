// What the console shares with the extension.
export { GatewayClient, GatewayError, sessionPath } from "../extension/client/client.js";
export { ApprovalCard } from "../extension/panel/conversation/approval_card.js";
export { formatCost } from "../extension/panel/conversation/cost.js";
export { button, byId, icon, make } from "../extension/panel/conversation/dom.js";
export { ConversationView } from "../extension/panel/conversation/view.js";
