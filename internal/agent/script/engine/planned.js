// Makes the placeholders that stand for the results of a plan's steps. One can be passed on, whole or as part of a
// string, and so can its fields. It never becomes a primitive, and any use that needs its value ends the script.
(abort, define) => {
  const holes = new WeakMap(); // by placeholder: {value} or {text}, as in wire.Hole
  const has = (value) => holes.has(value);

  const name = ({ step, path }) => `<step ${step}${path.length > 0 ? ": " : ""}${path.join(".")}>`;
  const piecesOf = (value) => (has(value) ? (holes.get(value).text ?? [holes.get(value)]) : [{ text: `${value}` }]);
  const describe = (placeholder) =>
    piecesOf(placeholder)
      .map((piece) => piece.text ?? name(piece.value))
      .join("");

  function refuse(placeholder, verb) {
    abort(
      `a plan cannot ${verb} ${describe(placeholder)}, which is not known until the plan is applied; ` +
        "pass it to a later mutation, whole or joined to a string, or split the work into two plans",
    );
  }

  const defaulted = []; // refused by the call that follows the read, since only a call has a line
  define("defaults", () => (defaulted.length > 0 ? refuse(defaulted[0], "choose a default for a field of") : {}));

  function placeholder(hole) {
    const never = (verb) => () => refuse(proxy, verb);
    const compute = never("compute with");
    const proxy = new Proxy(() => {}, {
      get(_, key) {
        if (key === "then") return undefined; // await asks
        if (key === "$tangram_defaults") return void defaulted.push(proxy);
        if (key === Symbol.iterator || key === Symbol.asyncIterator) refuse(proxy, "loop over");
        if (typeof key === "symbol" || key === "length" || key === "toJSON" || hole.text) compute();
        return placeholder({ value: { step: hole.value.step, path: [...hole.value.path, key] } });
      },
      has: never("branch on"),
      getPrototypeOf: never("branch on"),
      getOwnPropertyDescriptor: never("branch on"),
      ownKeys: never("list the fields of"),
      apply: never("call"),
      set: never("change"),
      defineProperty: never("change"),
      deleteProperty: never("change"),
    });
    holes.set(proxy, hole);
    return proxy;
  }

  // What guard.go puts into the script

  const known = (value) => (has(value) ? refuse(value, "branch on") : value);
  define("known", known);
  define("global", globalThis);
  // A step that has no result stops the plan where that is used, so only ?. after a field is a choice.
  define("chain", (value) => (holes.get(value)?.value?.path.length > 0 ? known(value) : value));

  function text(texts, ...values) {
    const pieces = [{ text: texts[0] }];
    for (const [i, value] of values.entries()) pieces.push(...piecesOf(value), { text: texts[i + 1] });
    if (pieces.some((piece) => piece.value)) return placeholder({ text: pieces.filter((piece) => piece.text !== "") });
    return pieces.map((piece) => piece.text).join("");
  }
  define("text", text);

  // Unless one side is known to be a string, + may be a sum.
  const isText = (value) => typeof value === "string" || holes.get(value)?.text !== undefined;
  define("add", (a, b) => ((has(a) || has(b)) && (isText(a) || isText(b)) ? text(["", "", ""], a, b) : a + b));

  // The built-in functions that ask the same questions of a value, where guard.go cannot see

  /** Has some functions call before, with their this and arguments. It may replace the arguments. */
  function intercept(owners, names, before) {
    const apply = (target, self, args) => {
      before(self, args);
      return Reflect.apply(target, self, args);
    };
    const construct = (target, args, newTarget) => {
      before(undefined, args);
      return Reflect.construct(target, args, newTarget);
    };
    for (const owner of owners) {
      for (const key of names.split(" ")) {
        if (!Object.hasOwn(owner, key)) continue;
        const original = owner[key];
        owner[key] = new Proxy(original, { apply, construct });
        if (original.prototype) original.prototype.constructor = owner[key];
      }
    }
  }

  const first = (_, args) => known(args[0]);
  const answerOf = (i) => (_, args) => {
    const callback = args[i];
    if (typeof callback !== "function") return;
    args[i] = function (...given) {
      return known(Reflect.apply(callback, this, given));
    };
  };
  function items(list, depth) {
    for (let i = 0; i < list.length && depth > 0; i++) if (Array.isArray(list[i])) items(list[i], depth - 1);
  }

  const sequences = [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype), Iterator.prototype];
  intercept(sequences, "every filter find findIndex findLast findLastIndex flatMap some", answerOf(0));
  intercept([Map], "groupBy", answerOf(1));
  intercept([Array.prototype], "flat", (list, [depth = 1]) => items(list, depth));
  intercept(sequences, "includes indexOf lastIndexOf", (list, args) => {
    known(args[0]);
    items(list, 1);
  });
  intercept([Map.prototype, Set.prototype], "add delete get getOrInsert getOrInsertComputed has set", first);
  intercept([Number], "isFinite isInteger isNaN isSafeInteger", first);
  intercept([Array], "isArray", first);
  intercept([globalThis], "Boolean", first);
  intercept([Object], "is", (_, args) => args.forEach(known));

  // Code that is made while the script runs would have no checks.
  const noCode = () => abort("a plan cannot run code from a string");
  globalThis.eval = noCode;
  for (const example of [() => {}, async () => {}, function* () {}, async function* () {}]) {
    const value = new Proxy(example.constructor, { apply: noCode, construct: noCode });
    Object.defineProperty(Object.getPrototypeOf(example), "constructor", { value });
  }
  globalThis.Function = Function.prototype.constructor;

  return {
    has,
    describe,
    holeOf: (value) => holes.get(value),
    result: (step) => placeholder({ value: { step, path: [] } }),
  };
};
