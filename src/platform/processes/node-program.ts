/** A single executable application would run itself again, and not the program that it is given. */
export function nodeProgram(): string {
  const { getBuiltinModule } = process as { getBuiltinModule?: (id: string) => { isSea(): boolean } | undefined };
  return getBuiltinModule?.('node:sea')?.isSea() ? 'node' : process.execPath;
}
