// Gives a script its api and console, and engine.go the functions with which it drives the script.
(setUpJSON, setUpPlanned, maxCallsAtOnce, maxMessageBytes) => {
  const { stringify } = JSON;
  const toHost = globalThis.$tangram_send;
  delete globalThis.$tangram_send;
  const write = (line) => toHost(line.length < maxMessageBytes ? line : '{"failure":{"bound":"message"}}');
  const send = (message) => write(stringify(message));
  const define = (name, value) => Object.defineProperty(globalThis, `$tangram_${name}`, { value });

  /** Returns the script's innermost line in an error's stack, or 0. */
  const lineOf = (error) => Number(/<eval>:(\d+)/.exec(error instanceof Error ? error.stack : "")?.[1] ?? 0);

  /** Ends the script, whatever it catches: the host reads nothing after this. */
  function abort(message) {
    const error = new Error(message);
    send({ failure: { message, line: lineOf(error) } });
    throw error;
  }

  const planned = setUpPlanned?.(abort, define);
  const encode = setUpJSON(planned);
  const { parse } = JSON;

  // Calls

  const calls = new Map(); // unanswered, by id
  const unsent = new Map(); // the messages of those that wait for a turn
  const callOf = new WeakMap(); // the id of the call whose error this is
  let lastId = 0;

  function flush() {
    for (const [id, message] of unsent) {
      if (calls.size - unsent.size >= maxCallsAtOnce) return;
      unsent.delete(id);
      write(message);
    }
  }

  function call(names, args) {
    const error = new Error(); // made now, for the line
    const refuse = (code, message) => {
      throw Object.assign(error, { code, message });
    };
    const state = { error };
    const promise = new Promise((resolve, reject) => {
      const takesRef = names.length === 1 && (names[0] === "call" || names[0] === "all");
      const [ref, input, options] = takesRef ? args : ["", ...args];
      if (typeof ref !== "string") refuse("invalid_arguments", `api.${names[0]} takes an action's ref, then its input`);
      const { maxItems, ...others } = options ?? {};
      if (Object.keys(others).length > 0 || !(maxItems === undefined || (Number.isInteger(maxItems) && maxItems > 0))) {
        refuse("invalid_arguments", "the only option of a call is maxItems, a whole number from 1");
      }
      const holes = [];
      const text = encode(input ?? {}, (fault) => refuse("invalid_input", `not sent: ${fault}`), holes);
      const id = ++lastId;
      const head = stringify({
        id,
        line: lineOf(error),
        names,
        ref,
        holes,
        maxItems: maxItems && Math.min(maxItems, 1e9),
      });
      calls.set(id, Object.assign(state, { resolve, reject }));
      unsent.set(id, `{"call":${head.slice(0, -1)},"input":${text ?? "null"}}}`);
      flush();
    });
    promise[Symbol.asyncIterator] = () => itemsOf(promise, state);
    return promise;
  }

  async function* itemsOf(promise, state) {
    const items = await promise;
    if (!state.items) {
      throw Object.assign(state.error, { message: "for await takes api.all, or a method that ends in All" });
    }
    yield* items;
  }

  /** Every name under api is a function with further names. The host says which exist. */
  function member(names) {
    return new Proxy(names.length > 0 ? () => {} : {}, {
      get(_, name) {
        if (name === Symbol.toPrimitive) return () => ["api", ...names].join(".");
        return typeof name === "symbol" || name === "then" || name === "toJSON" ? undefined : member([...names, name]);
      },
      apply: (_target, _this, args) => call(names, args),
    });
  }

  let handled = 0;
  define("receive", (line) => {
    const { id, value, items, step, error } = parse(line);
    const state = calls.get(id);
    calls.delete(id);
    handled = id;
    state.items = items;
    if (error) {
      callOf.set(state.error, id);
      state.reject(Object.assign(state.error, error));
    } else {
      state.resolve(step === undefined ? value : planned.result(step));
    }
  });

  // Logs

  function show(value) {
    if (planned?.has(value)) return planned.describe(value);
    if (value instanceof Error) return `${value.code ?? value.name}: ${value.message}`;
    if (typeof value === "object" && value !== null) return encode(value, (fault) => stringify(`<${fault}>`)) ?? "";
    return String(value);
  }

  const log = (...values) => send({ log: values.map(show).join(" ") });
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.api = member([]);

  // The end

  const ending = { state: "running", value: undefined };
  const end = (state) => (value) => {
    ending.state = state;
    ending.value = value;
  };
  const [returned, threw] = [end("returned"), end("threw")];
  const refuseResult = (fault) => abort(`the result cannot be JSON: ${fault}`);
  define("start", (body) => void body().then(returned, threw));

  let throwsAt = 0;
  define("throwsAt", (line) => {
    throwsAt = line;
  });

  const rejections = []; // see rejections.go
  const unhandled = new Map();
  let seen = 0;
  define("rejections", rejections);

  function readRejections() {
    for (; seen + 1 < rejections.length; seen += 2) {
      if (!unhandled.delete(rejections[seen])) unhandled.set(rejections[seen], rejections[seen + 1]);
      rejections[seen] = rejections[seen + 1] = undefined;
    }
  }

  define("stoppedAt", () => lineOf(ending.value) || lineOf(rejections.at(-1)));

  function failureOf(error) {
    const line = lineOf(error) || throwsAt;
    const thrownByEngine = error instanceof Error && error.name === "InternalError";
    // With no room for an error, QuickJS throws null.
    if ((thrownByEngine && /^(out of memory|string too long)/.test(error.message)) || (error === null && !throwsAt)) {
      return { line, bound: "memory" };
    }
    if (error instanceof Error && error.message === "stack overflow") return { line, bound: "stack" };
    let message = error instanceof Error ? show(error) : `uncaught ${show(error)}`;
    if (/^ReferenceError: .*(is not defined|could not load module)/.test(message)) {
      message += "; a script has JavaScript, api and console, and no modules, files, network, environment or timers";
    }
    return { line, message, call: callOf.get(error) };
  }

  // As in Node, a script that has returned goes on until its calls have ended, and fails if nothing handles an error.
  define("idle", () => {
    readRejections();
    if (ending.state === "threw") return send({ failure: failureOf(ending.value) });
    if (handled) send({ handled });
    flush();
    if (calls.size > 0) return;
    if (unhandled.size > 0) return send({ failure: failureOf(unhandled.values().next().value) });
    if (ending.state === "running")
      return send({ failure: { message: "the script awaits a promise that never settles" } });
    write(`{"return":{"value":${encode(ending.value, refuseResult) ?? "null"}}}`);
  });
};
