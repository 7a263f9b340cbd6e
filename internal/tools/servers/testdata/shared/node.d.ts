// What the programs use of Node, whose own types are not installed.
declare const process: { argv: string[]; env: Record<string, string | undefined> };
declare module "node:fs" {
  export function openAsBlob(path: string): Promise<Blob>;
}
