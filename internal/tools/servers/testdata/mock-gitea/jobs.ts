import { allowAll, createClient } from "./api/index.js";
import { each, given, job } from "./report.js";

const options = { baseUrl: process.argv[2], policy: allowAll(), checkResponses: true, token: "made-up" };
const { repository, user } = createClient(options);
let owner = "";
for (let i = 0; i < 7; i++) owner = given((await repository.createCurrentUserRepo({ name: `n${i}` })).owner?.login);
await job("update", () => repository.repoEdit({ owner, repo: "n1", description: "Café ☕" }));
await job("read", () => repository.getRepo({ owner, repo: "n1" }));
await repository.deleteRepo({ owner, repo: "n2" });
await job("deleted", () => repository.getRepo({ owner, repo: "n2" }));
await job("list", () => each(user.currentListReposAll({ limit: 2 }), (repo) => repo.name));
