// Borrows a book without ever holding the library card. Run it under `tangram-gateway exec`, after:
//
//   tangram-gen generate ../library/openapi.yaml --name library --typescript library-ts && tsc -p library-ts
import { createClient } from "./library-ts/dist/index.js";
import { gateway } from "./library-ts/dist/node.js";

const onApproval = (id) => console.log("waiting for approval", id);
const client = createClient({ transport: gateway({ approvalWait: 600_000, onApproval }) });

const [found] = await client.books.list({ title: "Moby" });
console.log("found:", found.title, found.status);

const book = await client.books.borrow({ id: found.id, days: 14 });
console.log("borrowed:", book.title, book.status);
