import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { Core } from "./shop/core";
import { itemsCreateMutation, itemsListInfiniteQuery, itemsReadCatalogQuery } from "./shop/query";
import type { Item } from "./shop/types";
import { ItemsCreateParams } from "./shop/zod";

/** Adds an item. Nothing here names the two lists, and both are refreshed. */
export function NewItem({ client }: { client: Core }): ReactNode {
  const create = useMutation(itemsCreateMutation(client));
  const [faults, setFaults] = useState<string[]>([]);

  function submit(event: SyntheticEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const field = (name: string): unknown => new FormData(form).get(name) || undefined;
    const tags = field("sale") ? ["sale"] : [];
    const { data, error } = ItemsCreateParams.safeParse({ name: field("name"), price: field("price"), tags });
    setFaults(error?.issues.map((issue) => `The ${issue.path.join(".")} ${issue.message}`) ?? []);
    if (data) create.mutate(data, { onSuccess: () => form.reset() });
    else create.reset();
  }

  const { error } = create;
  const holder = error?.status === 409 ? error.body?.item : undefined; // the document declares a 409's body
  const refusal = holder ? `Item ${holder.id} has that name, and costs ${holder.price}` : error?.message;
  return (
    <form onSubmit={submit}>
      <label>
        Name <input name="name" />
      </label>
      <label>
        Price <input name="price" inputMode="decimal" />
      </label>
      <label>
        <input name="sale" type="checkbox" /> On sale
      </label>
      <button type="submit" disabled={create.isPending}>
        Add
      </button>
      {(refusal ? [refusal] : faults).map((text) => (
        <p key={text} role="alert">
          {text}
        </p>
      ))}
    </form>
  );
}

/** Shows the result of one read. */
export function OnSale({ client }: { client: Core }): ReactNode {
  const { data, error } = useQuery(itemsReadCatalogQuery(client, { tag: "sale" }));
  return <List title="On sale" items={data} error={error} />;
}

/** Shows a list, page by page. */
export function AllItems({ client }: { client: Core }): ReactNode {
  const list = useInfiniteQuery(itemsListInfiniteQuery(client, { size: 5 }));
  return (
    <>
      <List title="All items" items={list.data?.pages.flatMap((page) => page.items)} error={list.error} />
      {list.hasNextPage && (
        <button type="button" disabled={list.isFetching} onClick={() => list.fetchNextPage()}>
          More
        </button>
      )}
    </>
  );
}

function List({ title, items, error }: { title: string; items?: Item[]; error: Error | null }): ReactNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {error && <p role="alert">{error.message}</p>}
      <ul>
        {items?.map((item) => (
          <li key={item.id}>{`${item.name}: ${item.price}`}</li>
        ))}
      </ul>
    </section>
  );
}
