/** Returns a hint at the candidate nearest to name, or "" if none is near. */
export function didYouMean(name: string, candidates: readonly string[]): string {
  const folded = fold(name);
  let best = "";
  let bound = Math.min(Math.floor(folded.length / 3) + 2, folded.length || 1);
  for (const candidate of folded.length > 256 ? [] : candidates) {
    const other = fold(candidate);
    const distance = Math.abs(other.length - folded.length) < bound ? editDistance(folded, other) : bound;
    if (distance < bound) [best, bound] = [candidate, distance];
  }
  return best && ` (did you mean ${JSON.stringify(best)}?)`;
}

/** Makes perPage, per_page and Per-Page the same. */
function fold(name: string): string[] {
  return [...name.replace(/[-_]/g, "").toLowerCase()];
}

function editDistance(a: string[], b: string[]): number {
  let costs = b.map((_, j) => j + 1);
  a.forEach((letter, i) => {
    let diagonal = i;
    let left = i + 1;
    costs = costs.map((above, j) => {
      left = Math.min(diagonal + Number(letter !== b[j]), above + 1, left + 1);
      diagonal = above;
      return left;
    });
  });
  return costs.at(-1) ?? a.length;
}
