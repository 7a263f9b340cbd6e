/** What bounds a call. Uploads and downloads are streamed, and only their silences are bounded. */
export interface Limits {
  /** 16 KiB. */
  readonly urlBytes: number;
  /** 64 KiB each way, counting name + value + 4 for a header. */
  readonly headerBytes: number;
  /** 32 MiB of body, files apart. */
  readonly requestBytes: number;
  /** 64 MiB of body, after decompression. */
  readonly responseBytes: number;
  /** 16 MiB for one event of a stream. */
  readonly eventBytes: number;
  /** 256 nested arrays and objects, each way. */
  readonly depth: number;
  /** 60,000 milliseconds, for all attempts together, or for one silence of a file or a stream. */
  readonly timeout: number;
}

export const defaultLimits: Limits = {
  urlBytes: 16_384,
  headerBytes: 65_536,
  requestBytes: 33_554_432,
  responseBytes: 67_108_864,
  eventBytes: 16_777_216,
  depth: 256,
  timeout: 60_000,
};

export function headerBytes(headers: { forEach(visit: (value: string, name: string) => void): void }): number {
  let size = 0;
  headers.forEach((value, name) => {
    size += name.length + value.length + ": \r\n".length;
  });
  return size;
}
