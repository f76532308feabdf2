/**
 * @param {number} usd
 * @param {boolean} isWhole false if it leaves out a model that has no price
 * @returns {string}
 */
export function formatCost(usd, isWhole = true) {
  if (!isWhole) return usd > 0 ? `over ${formatCost(usd)}` : "no price set";
  if (usd > 0 && usd < 0.001) return "<$0.001";
  return `$${usd.toFixed(usd > 0 && usd < 1 ? 3 : 2)}`;
}
