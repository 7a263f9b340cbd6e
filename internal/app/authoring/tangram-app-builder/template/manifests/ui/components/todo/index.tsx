import { type FormEvent, type ReactElement, useEffect, useState } from "react";
import "./style.css";

interface Todo {
  id: number;
  title: string;
  done: boolean;
}

declare const tangram: {
  performAction<Result>(ref: { resourceType: string; action: string }, input?: object): Promise<Result>;
};

function call<Result>(action: string, input?: object): Promise<Result> {
  return tangram.performAction({ resourceType: "Todo", action }, input);
}

export default function App(): ReactElement {
  const [todos, setTodos] = useState<Todo[]>();
  const [title, setTitle] = useState("");
  const [notice, setNotice] = useState("");

  useEffect(() => {
    call<Todo[]>("List").then(setTodos, (error: Error) => setNotice(error.message));
  }, []);

  async function change(action: string, input: object): Promise<boolean> {
    try {
      setNotice("");
      await call(action, input);
      setTodos(await call<Todo[]>("List"));
      return true;
    } catch (error) {
      setNotice((error as Error).message);
      return false;
    }
  }

  async function add(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (await change("Create", { title })) setTitle("");
  }

  return (
    <main>
      <h1>To do</h1>
      <form onSubmit={add}>
        <input
          aria-label="New item"
          placeholder="What next?"
          value={title}
          onChange={(e) => setTitle(e.target.value)}
        />
        <button type="submit" disabled={!title.trim()}>
          Add
        </button>
      </form>
      <ul>
        {todos?.map(({ id, title, done }) => (
          <li key={id}>
            <label>
              <input type="checkbox" checked={done} onChange={() => change("Mark", { id, done: !done })} />
              <span>{title}</span>
            </label>
            <button type="button" aria-label={`Delete ${title}`} onClick={() => change("Delete", { id })}>
              Delete
            </button>
          </li>
        ))}
      </ul>
      {todos?.length === 0 && <p>Nothing to do.</p>}
      <p role="status">{notice}</p>
    </main>
  );
}
