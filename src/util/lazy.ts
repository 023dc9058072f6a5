/**
 * Makes a value on first use, and keeps it. Schemas are declared this way, because building them all would be a large
 * part of the time that an import takes, and a program uses few of them.
 */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}
