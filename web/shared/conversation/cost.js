/** @param {number} usd */
export function formatCost(usd) {
  if (usd > 0 && usd < 0.001) return "<$0.001";
  return `$${usd.toFixed(usd > 0 && usd < 1 ? 3 : 2)}`;
}
