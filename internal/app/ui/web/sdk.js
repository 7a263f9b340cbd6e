// @ts-check
// window.tangram: all that a component can do outside its frame.
{
  /** @type {JSON & { rawJSON?: (text: string) => unknown }} */
  const json = JSON;

  /** @type {(key: string, value: unknown) => unknown} */
  const writeBigint = (_, value) => (typeof value === "bigint" ? (json.rawJSON?.(`${value}`) ?? value) : value);

  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const readBigint = (_, value, { source = "" } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

  /** @type {(ref: { resourceType: string, action: string, operationId?: string }, args?: object) => Promise<unknown>} */
  const performAction = async ({ resourceType, action, operationId }, args) => {
    const { port1, port2 } = new MessageChannel();
    const call = { resourceType, action, operationId, args: JSON.stringify(args ?? {}, writeBigint) };
    parent.postMessage(call, new URL(location.href).origin, [port2]);
    const { data } = await new Promise((resolve) => {
      port1.onmessage = resolve;
    });
    port1.close();
    const { envelope, error, code, status } = JSON.parse(data.text, readBigint);
    if (!envelope) throw Object.assign(new Error(error), { code, status });
    return envelope.data;
  };

  // A local app is a page of its own: no chat or dashboard gives it inputs, a theme or bindings.
  const tangram = {
    performAction,
    getInputs: async () => ({}),
    onInput: (/** @type {((inputs: object) => void) | undefined} */ listen) => listen?.({}),
    getTheme: async () => null,
    onTheme: (/** @type {((theme: null) => void) | undefined} */ listen) => listen?.(null),
    query: async () => ({ data: [], truncated: false, preview: true }),
    action: () => Promise.reject(new Error("a binding's action needs Tangram OS; use performAction")),
    provideState: () => {},
    openUrl: (/** @type {string} */ url) => parent.postMessage({ url: `${url}` }, new URL(location.href).origin),
    emit: (/** @type {string} */ event, /** @type {unknown} */ payload) => {
      dispatchEvent(new CustomEvent("tangram:output", { detail: { event, payload } }));
    },
  };
  Object.assign(window, { tangram });
}
