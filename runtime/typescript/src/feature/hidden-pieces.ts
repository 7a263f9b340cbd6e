// Reads a body piece by piece as text, so that every byte that is not hidden comes out again.

import { decodeLeniently, utf8 } from "../core/text.js";

/** Such a value is not searched again for each piece of it. */
export const longValue = 1_048_576;

/** Returns a body from its first character that counts. */
export function significantPart(start: string): string {
  return start.trimStart().replace("\x1e", ""); // application/json-seq starts a line with it
}

/** A body as it arrives. */
export type Pieces = AsyncGenerator<Uint8Array, void>;
type PieceSource = ReadableStreamDefaultReader<Uint8Array>;

/** Stands for bytes that are not UTF-8 by halves of pairs, which no text has, so that they pass unchanged. */
export function strayBytes(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xdc00 + byte)).join("");
}

/** Returns the text of what was left and of a piece, and the bytes of a character that may be cut. */
export function textOfPiece(left: Uint8Array, piece: Uint8Array): [string, Uint8Array<ArrayBuffer>] {
  const bytes = new Uint8Array(left.length + piece.length);
  bytes.set(left);
  bytes.set(piece, left.length);
  for (let end = bytes.length; end >= Math.max(0, bytes.length - 3); end--) {
    try {
      return [
        new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes.subarray(0, end)),
        bytes.slice(end),
      ];
    } catch {
      // It may end inside a character.
    }
  }
  return [strayBytes(bytes), new Uint8Array()];
}

/** Undoes textOfPiece. */
export function bytesOfText(text: string): Uint8Array {
  const parts = text.split(/([\udc80-\udcff])/u);
  if (parts.length === 1) return utf8(text);
  return Uint8Array.from(parts.flatMap((part, i) => (i % 2 ? part.charCodeAt(0) & 0xff : [...utf8(part)])));
}

/** Reads enough of a body to tell its syntax. */
export async function readStart(source: PieceSource): Promise<Uint8Array[]> {
  const first: Uint8Array[] = [];
  for (let start = ""; !/\n|.{6}/.test(significantPart(start)) && start.length < longValue; ) {
    const { done, value } = await source.read();
    if (done) break;
    first.push(value);
    start += decodeLeniently(value);
  }
  return first;
}

/** Yields the pieces that have been read, and then the rest. */
export async function* piecesOf(first: Uint8Array[], source: PieceSource): Pieces {
  yield* first;
  for (let next = await source.read(); !next.done; next = await source.read()) yield next.value;
}

/** Returns pieces as a stream, whose end is also that of the source. */
export function streamOf(pieces: Pieces, source: PieceSource): ReadableStream<Uint8Array> {
  const cancel = (): Promise<void> => source.cancel().catch(() => {});
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const next = await pieces.next().catch((error: unknown) => cancel().then(() => Promise.reject(error)));
    if (next.done) stream.close();
    else stream.enqueue(next.value);
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}
