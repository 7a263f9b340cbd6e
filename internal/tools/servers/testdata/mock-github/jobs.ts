import { allowAll, createClient } from "./api/index.js";
import { each, job } from "./report.js";

const options = { baseUrl: process.argv[2], policy: allowAll(), checkResponses: true, token: "made-up" };
const { issues } = createClient(options);
const repo = { owner: "o", repo: "r" };
const numbers: number[] = [];
for (let i = 0; i < 7; i++) numbers.push((await issues.create({ ...repo, title: `n${i}`, labels: ["bug"] })).number);
await job("update", () => issues.update({ ...repo, issue_number: numbers[1], body: "Café ☕" }));
await job("read", () => issues.get({ ...repo, issue_number: numbers[1] }));
// An issue can only be closed, and a comment deleted.
await issues.update({ ...repo, issue_number: numbers[2], state: "closed" });
const { id: comment_id } = await issues.createComment({ ...repo, issue_number: numbers[0], body: "hi" });
await issues.deleteComment({ ...repo, comment_id });
await job("deleted", () => issues.getComment({ ...repo, comment_id }));
await job("list", () => each(issues.listForRepoAll({ ...repo, per_page: 2, labels: "bug" }), (issue) => issue.title));
