/** Splits a body into lines. It splits bytes, not characters, so a character may arrive in pieces. */
export async function* linesOf(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  limit: number,
): AsyncGenerator<[text: string, bytes: number][]> {
  const decoder = new TextDecoder(); // drops a byte-order mark at the start
  let line = "";
  let size = 0;
  let afterCR = false; // so a line feed that comes next ends no line
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const chunk = next.value;
    const lines: [string, number][] = [];
    let start = 0;
    for (let at = 0; at < chunk.length && size + at - start <= limit; at++) {
      const byte = chunk[at];
      if (byte === lineFeed && afterCR) {
        start = at + 1;
      } else if (byte === lineFeed || byte === carriageReturn) {
        line += decoder.decode(chunk.subarray(start, at + 1), { stream: true });
        lines.push([line.slice(0, -1), size + at - start]);
        [line, size, start] = ["", 0, at + 1];
      }
      afterCR = byte === carriageReturn;
    }
    yield lines;
    size += chunk.length - start;
    if (size > limit) throw tooLong(limit);
    line += decoder.decode(chunk.subarray(start), { stream: true });
  }
  if (size > 0) yield [[line + decoder.decode(), size]]; // the last line needs no line end
}

const lineFeed = 10;
const carriageReturn = 13;

export function tooLong(limit: number): Error {
  return new Error(`an event is over the limit of ${limit} bytes`);
}
