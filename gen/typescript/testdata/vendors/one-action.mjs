import { createCore } from "github/core";
import * as issues from "github/issues";

console.log(await issues.get(createCore({ token: "t" }), { owner: "o", repo: "r", issue_number: 1 }));
