// Changes one value in a valid JSON text that a person keeps, and leaves every other character as it is. jsonc-parser's
// own `modify` would not do: it reformats the lines that it touches, and of two equal keys it takes the first.
import { applyEdits, format, parseTree, type JSONPath, type Node } from 'jsonc-parser';

const endOf = ({ offset, length }: Node) => offset + length;
const valueOf = (entry: Node | undefined) => (entry?.type === 'property' ? entry.children?.[1] : entry);
const splice = (text: string, from: number, to: number, content = '') => text.slice(0, from) + content + text.slice(to);

/** Of two equal keys the last counts, as in JSON.parse. */
const entryOf = (holder: Node | undefined, key: JSONPath[number] | undefined) =>
  holder?.children?.findLast((entry, at) => key === (holder.type === 'array' ? at : entry.children?.[0]?.value));

/** The object or array that holds the value at `path`, and that property or item if it is there. */
function locate(text: string, path: JSONPath) {
  const holder = path.slice(0, -1).reduce((node, key) => valueOf(entryOf(node, key)), parseTree(text));
  if (!holder?.children) throw new RangeError(`No object or array holds ${path.join('.')}.`);
  return { holder, entries: holder.children, entry: entryOf(holder, path.at(-1)) };
}

/** Puts in `content`, indented as the rest of the text is. A text on one line stays on one line. */
function insert(text: string, from: number, to: number, content: string): string {
  const changed = splice(text, from, to, content);
  if (!/[\r\n]/.test(text.trim()) && text.includes('"')) return changed;
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const layout = { insertSpaces: !step.includes('\t'), tabSize: step.length };
  return applyEdits(changed, format(changed, { offset: from, length: content.length }, layout));
}

/** Replaces the value at `path`, or adds it at the end of its object or array, which must exist. */
export function setValue(text: string, path: JSONPath, value: unknown): string {
  const { holder, entries, entry } = locate(text, path);
  const [old, last, json] = [valueOf(entry), entries.at(-1), JSON.stringify(value)];
  if (old) return insert(text, old.offset, endOf(old), json);
  const added = holder.type === 'array' ? json : `${JSON.stringify(path.at(-1))}:${json}`;
  if (last) return insert(text, endOf(last), endOf(last), `,${added}`);
  return insert(text, holder.offset, endOf(holder), holder.type === 'array' ? `[${added}]` : `{${added}}`);
}

/** Takes out the value at `path` with its key and its comma, if it is there. */
export function removeValue(text: string, path: JSONPath): string {
  const { holder, entries, entry } = locate(text, path);
  if (!entry) return text;
  const at = entries.indexOf(entry);
  const [previous, next] = [entries[at - 1], entries[at + 1]];
  if (previous) return splice(text, endOf(previous), endOf(entry));
  return next ? splice(text, entry.offset, next.offset) : splice(text, holder.offset + 1, endOf(holder) - 1);
}
