// Prints what a program saw, as a line of JSON for each job.

import { openAsBlob } from "node:fs";
import { TangramError } from "./api/index.js";

/** Does a job and prints its result or its error. A download is printed in base64. */
export async function job(name: string, work: () => Promise<unknown>): Promise<void> {
  try {
    let saw = await work();
    if (saw instanceof ReadableStream) saw = new Uint8Array(await new Response(saw).arrayBuffer());
    if (saw instanceof Uint8Array) saw = btoa(String.fromCharCode(...saw));
    console.log(JSON.stringify({ name, saw }, (_, value) => (typeof value === "bigint" ? String(value) : value)));
  } catch (error) {
    if (!(error instanceof TangramError)) throw error;
    console.log(JSON.stringify({ name, error: error.message }));
  }
}

/** Returns one field of every item. */
export async function each<T>(items: AsyncIterable<T>, field: (item: T) => unknown): Promise<unknown[]> {
  const fields = [];
  for await (const item of items) fields.push(field(item));
  return fields;
}

/** Returns a value that the document calls optional and the server always sends. */
export function given<T>(value: T | null | undefined): T {
  if (value === null || value === undefined) throw new Error("a value is missing");
  return value;
}

/** The file to upload. */
export const photo = new File([await openAsBlob("files/photo.png")], "photo.png");
