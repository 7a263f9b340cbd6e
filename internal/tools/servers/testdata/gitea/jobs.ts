import { allowAll, createClient, rawResponse } from "./api/index.js";
import { each, job, photo } from "./report.js";

const [baseUrl, username, password] = process.argv.slice(2);
const anonymous = createClient({ baseUrl, policy: allowAll() });
const { user } = anonymous.with({ basicAuth: { user: username, password } });
const { sha1: token } = await user.createToken({ username, name: "typescript", scopes: ["all"] });
const { issue, repository, miscellaneous } = anonymous.with({ token });
const demo = { owner: username, repo: "demo" };

await job("create", () => issue.create({ owner: username, repo: "inbox", title: "typescript", body: "Café ☕" }));
await job("edit", async () =>
  issue.editLabel({ ...demo, ...(await issue.getLabel({ ...demo, id: 1 })), id: 1, description: "typescript" }),
);
await job("upload", () => issue.createAttachment({ ...demo, index: 2, attachment: photo }));
await job("read", () => issue.get({ ...demo, index: 1 }));
await job("list by link", () => each(issue.listAll(demo), (item) => item.title));
await job("list by total", () => each(issue.listLabelsAll({ ...demo, limit: 20 }), (label) => label.name));
await job("list with a wrong total", () =>
  each(issue.getCommentsAndTimelineAll({ ...demo, index: 1, limit: 3 }), (comment) => comment.body),
);
await job("list in an object", () =>
  each(repository.getTreeAll({ ...demo, sha: "main", recursive: true, per_page: 3 }), (entry) => entry.path),
);
await job("list a folder", async () =>
  (await rawResponse((raw) => repository.repoGetContents({ ...demo, filepath: "docs" }, raw))).json(),
);
await job("download", () => repository.repoGetRawFile({ ...demo, filepath: "docs/a b.png" }));
await job("download an archive", () => repository.repoGetArchive({ ...demo, archive: "main.tar.gz" }));
await job("render", () => miscellaneous.renderMarkdown({ Text: "*Café*" }));
await job("fail", () => repository.createCurrentUserRepo({ name: "demo" }));
