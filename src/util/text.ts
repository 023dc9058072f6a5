/** A value from outside as it is safe to show in an error: quoted, short, and with no control characters. */
export function quote(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'an array' : 'an object';
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'string') return String(value);
  const text = JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  return text.replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few of a list that can be thousands long. */
export function few(items: readonly (string | number)[]): string {
  return items.length > 6 ? `${items.slice(0, 5).join(', ')} and ${items.length - 5} more` : items.join(', ');
}

/** The first line of a text, short enough for a notice. */
export function preview(text: string): string {
  const characters = Array.from(text.trim().split('\n', 1)[0]?.slice(0, 400) ?? '');
  return characters.length > 120 ? `${characters.slice(0, 119).join('')}…` : characters.join('');
}
