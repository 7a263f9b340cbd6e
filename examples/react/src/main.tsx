import { QueryClient, QueryClientProvider, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { AllItems, NewItem, OnSale } from "./items";
import * as Action from "./shop/actions";
import { createCore, permit } from "./shop/core";
import { tokenLoginMutation } from "./shop/query";

const guest = createCore({ baseUrl: "/api", policy: permit(Action.TokenLogin, Action.ItemsCreate) });

function App(): ReactNode {
  const login = useMutation(tokenLoginMutation(guest));
  if (login.data) {
    const client = guest.with({ token: login.data.access_token });
    return (
      <>
        <NewItem client={client} />
        <OnSale client={client} />
        <AllItems client={client} />
      </>
    );
  }
  return (
    <form action={(form) => login.mutate({ username: `${form.get("user")}`, password: `${form.get("password")}` })}>
      <label>
        User <input name="user" />
      </label>
      <label>
        Password <input name="password" type="password" />
      </label>
      <button type="submit">Sign in</button>
      {login.error && <p role="alert">{login.error.message}</p>}
    </form>
  );
}

createRoot(document.querySelector("main") ?? document.body).render(
  <QueryClientProvider client={new QueryClient()}>
    <App />
  </QueryClientProvider>,
);
