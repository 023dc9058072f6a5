/** Numbers from 0 up to 1 that depend on the seed alone: a counter, run through an integer hash. */
export function seededRandom(seed: number): () => number {
  const mix = (value: number) => {
    const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
    return (second ^ (second >>> 16)) >>> 0;
  };
  // The seed is hashed first. Otherwise neighbouring seeds would give shifted copies of one sequence.
  let counter = mix(mix(seed) + Math.floor(seed / 2 ** 32));
  return () => {
    counter = (counter + 0x9e3779b9) >>> 0;
    return mix(counter) / 2 ** 32;
  };
}
