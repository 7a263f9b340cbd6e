import { createClient as createGitHub, type Issue } from "github";
import * as Action from "github/actions";
import { createClient as createStripe, permit } from "stripe";

const fetch = async (url: string, init: RequestInit) => {
  console.log(init.method, url, init.body);
  return Response.json({ id: "cus_1", number: 7 });
};

const github = createGitHub({ fetch, policy: permit(Action.IssuesCreate) });
const issue: Issue = await github.issues.create({ owner: "o", repo: "r", title: "Bug", labels: ["a"] });
console.log(issue.number + 1);

const stripe = createStripe({ fetch, token: "sk_test", policy: permit("Customers.Create") });
const customer = await stripe.customers.create({ name: "Ada", metadata: { plan: "pro" } });
console.log(customer.id.toUpperCase());

// Output:
// POST https://api.github.com/repos/o/r/issues {"title":"Bug","labels":["a"]}
// 8
// POST https://api.stripe.com/v1/customers metadata%5Bplan%5D=pro&name=Ada
// CUS_1
