import { useState } from "react";
import { allowAll, bridgeTransport, createClient } from "./client/index.js";

const client = createClient({ transport: bridgeTransport, policy: allowAll() });

export default function Typed() {
  const [seen, setSeen] = useState("Try the client");
  async function tryClient() {
    const [first] = await client.todo.list();
    const missing = await client.todo.mark({ id: 99, done: true }).catch((error) => `${error.name} ${error.status}`);
    const declined = await client.todo.delete({ id: first.id }).catch((error) => error.name);
    setSeen([first.title, missing, declined].join(", "));
  }
  return (
    <button type="button" onClick={tryClient}>
      {seen}
    </button>
  );
}
