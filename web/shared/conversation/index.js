// The conversation view and its helpers, as the console and the extension's panel use them.
export { ApprovalCard } from "./approval_card.js";
export { formatCost } from "./cost.js";
export { button, byId, drawIcons, icon, make } from "./dom.js";
export { QuestionCard } from "./question_card.js";
export { ConversationView } from "./view.js";
