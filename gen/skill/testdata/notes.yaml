openapi: 3.1.0
info: { title: Notes, version: "1" }
servers:
  - url: https://api.notes.invalid/v1
paths:
  /notes:
    get:
      operationId: listNotes
      tags: [notes]
      summary: List notes
      responses:
        "200": { description: The notes., content: { application/json: { schema: {} } } }
    post:
      operationId: createNote
      tags: [notes]
      summary: Create a note
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                text: { type: string }
                size: { type: number }
                tags: { type: array, items: { type: string } }
      responses:
        "200": { description: The note., content: { application/json: { schema: {} } } }
  /notes/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getNote
      tags: [notes]
      responses:
        "200": { description: The note. }
    put:
      operationId: updateNote
      tags: [notes]
      responses:
        "204": { description: Done. }
    delete:
      operationId: deleteNote
      tags: [notes]
      responses:
        "204": { description: Done. }
