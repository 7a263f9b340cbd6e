import tangram
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI()


class Draft(BaseModel):
    title: str


class Mark(BaseModel):
    done: bool


class Todo(Draft, Mark):
    id: int


@app.get("/todos", operation_id="listTodos")
def list_todos() -> list[Todo]:
    return [Todo(**row) for row in tangram.db.query("select * from todos order by id")]


@app.post("/todos", operation_id="createTodo", status_code=201)
def create_todo(draft: Draft) -> Todo:
    rows = tangram.db.query("insert into todos (title) values (%(title)s) returning *", {"title": draft.title})
    return Todo(**rows[0])


@app.patch("/todos/{id}", operation_id="markTodo")
def mark_todo(id: int, mark: Mark) -> Todo:
    sql = "update todos set done = %(done)s where id = %(id)s returning *"
    rows = tangram.db.query(sql, {"id": id, "done": mark.done})
    if not rows:
        raise HTTPException(404, "there is no such item")
    return Todo(**rows[0])


@app.delete("/todos/{id}", operation_id="deleteTodo", status_code=204)
def delete_todo(id: int) -> None:
    tangram.db.execute("delete from todos where id = %(id)s", {"id": id})
