import { allowAll, createClient } from "./api/index.js";
import { each, given, job } from "./report.js";

const s3 = createClient({ baseUrl: process.argv[2], policy: allowAll() }).api;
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
await job("download", () => s3.getObject(notes));
await job("fail", () => s3.listObjectsV2({ ...shelf, Bucket: "other" }));
