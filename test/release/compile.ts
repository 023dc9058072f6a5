import ts from 'typescript';

const OPTIONS = {
  strict: true,
  checkJs: true,
  noEmit: true,
  skipLibCheck: true,
  types: ['node'],
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ESNext,
};

const parsed = new Map();

/** Compiles files as a user's strict project would. `texts` maps a path to the text that stands in for its file. */
export function compile(files, texts = new Map(), options = {}) {
  const host = ts.createCompilerHost(OPTIONS);
  const parse = host.getSourceFile;
  host.readFile = (file) => texts.get(file) ?? ts.sys.readFile(file);
  host.fileExists = (file) => texts.has(file) || ts.sys.fileExists(file);
  host.directoryExists = undefined;
  host.getSourceFile = (file, ...rest) => {
    if (!file.includes('/node_modules/')) return parse(file, ...rest);
    if (!parsed.has(file)) parsed.set(file, parse(file, ...rest));
    return parsed.get(file);
  };
  const program = ts.createProgram(files, { ...OPTIONS, ...options }, host);
  return { program, errors: () => ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host) };
}
