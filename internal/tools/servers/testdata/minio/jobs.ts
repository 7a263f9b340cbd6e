import { allowAll, createClient } from "./api/index.js";
import { each, given, job, photo } from "./report.js";

const s3 = createClient({ baseUrl: process.argv[2], env: process.env, policy: allowAll() }).api;
const shelf = { Bucket: "shelf", "list-type": "2" } as const;
const notes = { Bucket: "shelf", Key: "notes" };

await job("tag", async () => {
  await s3.putObjectTagging({ ...notes, tagging: true, Tagging: { TagSet: [{ Key: "by", Value: "typescript" }] } });
  return (await s3.getObjectTagging({ ...notes, tagging: true })).TagSet;
});
await job("page", async () => {
  const page = await s3.listObjectsV2({ ...shelf, "max-keys": 1 });
  const [{ Key, ETag, Size }] = given(page.Contents);
  return [page.IsTruncated, Key, ETag, Size];
});
await job("list", () => each(s3.listObjectsV2All({ ...shelf, "max-keys": 2 }), (object) => object.Key));
await job("put, list and get", async () => {
  const contents = [];
  for (const key of process.argv.slice(3)) {
    const name = { Bucket: "vault", Key: `typescript/${key}` };
    await s3.putObject({ ...name, body: photo });
    const bytes = await new Response(await s3.getObject(name)).arrayBuffer();
    contents.push(btoa(String.fromCharCode(...new Uint8Array(bytes))));
  }
  const listed = s3.listObjectsV2All({ ...shelf, Bucket: "vault", prefix: "typescript/", "max-keys": 2 });
  return [await each(listed, (object) => object.Key), contents];
});
await job("fail", () => s3.listObjectsV2({ ...shelf, Bucket: "other" }));
