// Makes JSON keep every digit of an integer, and returns the function that writes a script's values for the host.
(planned) => {
  const { parse, stringify, rawJSON } = JSON;

  JSON.parse = (text, revive) => {
    if (!/\d{16}/.test(text)) return parse(text, revive);
    return parse(text, function (key, value, context) {
      const rounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source);
      const exact = rounded ? BigInt(context.source) : value;
      return typeof revive === "function" ? revive.call(this, key, exact, context) : exact;
    });
  };
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return rawJSON(String(this));
    },
    writable: true,
    configurable: true,
  });

  /** Returns what JSON.stringify would write wrongly, and without a word, as a value that it writes well. */
  function plain(value) {
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || value instanceof Iterator) return [...value];
    if (value instanceof Error) return { name: value.name, message: value.message, ...value };
    return typeof value.toJSON === "function" ? value.toJSON() : value;
  }

  /** Says why a number is not to be sent, if it is not. */
  function faultOf(number) {
    if (!Number.isFinite(number)) return `is ${number}, which JSON does not have`;
    const size = Math.abs(number);
    if (size >= 2 ** 53 && size < 1e21) return `is beyond 2^53, so it may be rounded already; use a BigInt`;
  }

  /**
   * Returns the JSON of a value, or undefined as JSON.stringify does. A Map is an object and a Set is a list.
   * For an input, holes gains the place of each placeholder. refuse returns the text for a value that has none, or throws.
   */
  return function encode(root, refuse, holes) {
    const at = [];
    const within = new Set();
    const fault = (what) => refuse(`${["$", ...at].join(".")} ${what}`);

    function member(key, value) {
      at.push(String(key));
      const text = write(value);
      at.pop();
      return text;
    }

    function write(given) {
      if (planned?.has(given)) {
        holes?.push({ at: [...at], ...planned.holeOf(given) });
        return holes ? "null" : stringify(planned.describe(given));
      }
      if (typeof given === "number" && holes && faultOf(given)) return fault(faultOf(given));
      if (typeof given === "bigint") return String(given);
      if (typeof given === "function") return undefined;
      if (typeof given !== "object" || given === null) return stringify(given);
      if (given instanceof Promise) return fault("is a promise; await it");
      if (within.has(given)) return fault("contains itself");
      const value = plain(given);
      if (typeof value !== "object" || value === null || JSON.isRawJSON(value)) return stringify(value);
      within.add(given);
      const text = Array.isArray(value) ? list(value) : object(value);
      within.delete(given);
      return text;
    }

    const list = (items) => `[${Array.from(items, (item, i) => member(i, item) ?? "null").join()}]`;

    function object(value) {
      const members = [];
      for (const key of Object.keys(value)) {
        const text = member(key, value[key]);
        if (text !== undefined) members.push(`${stringify(key)}:${text}`);
      }
      return `{${members.join()}}`;
    }

    return write(root);
  };
};
