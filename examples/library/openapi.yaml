openapi: 3.1.0
info:
  title: Library
  version: 1.0.0
security:
  - card: []

paths:
  /books:
    get:
      operationId: listBooks
      tags: [books]
      summary: Search the catalogue
      parameters:
        - name: title
          in: query
          description: Words that the title must hold.
          schema: { type: string }
      responses:
        "200":
          description: The books that match.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Book" }

  /books/{id}/borrow:
    post:
      operationId: borrowBook
      tags: [books]
      summary: Borrow a book
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [days]
              properties:
                days: { type: integer, minimum: 1, maximum: 28 }
      responses:
        "200":
          description: The book, now on loan.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Book" }
        "409":
          description: The book is not on the shelf.

components:
  securitySchemes:
    card: { type: http, scheme: bearer, description: The number of a library card. }
  schemas:
    Book:
      type: object
      required: [id, title, status]
      properties:
        id: { type: string }
        title: { type: string }
        status: { type: string, enum: [on_shelf, on_loan] }
