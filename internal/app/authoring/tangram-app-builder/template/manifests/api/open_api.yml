openapi: 3.1.0
info: { title: To do, version: 1.0.0 }

paths:
  /todos:
    get:
      operationId: listTodos
      responses:
        "200":
          description: The items.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Todo" }
    post:
      operationId: createTodo
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: { type: string, minLength: 1, maxLength: 200 }
      responses:
        "201": { $ref: "#/components/responses/Todo" }

  /todos/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    patch:
      operationId: markTodo
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [done]
              properties:
                done: { type: boolean }
      responses:
        "200": { $ref: "#/components/responses/Todo" }
        "404": { description: There is no such item. }
    delete:
      operationId: deleteTodo
      responses:
        "204": { description: The item is gone. }

components:
  responses:
    Todo:
      description: The item.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Todo" }
  schemas:
    Todo:
      type: object
      required: [id, title, done]
      properties:
        id: { type: integer }
        title: { type: string }
        done: { type: boolean }
