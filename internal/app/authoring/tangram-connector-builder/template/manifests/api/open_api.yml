openapi: 3.1.0
info: { title: Help desk, version: 0.1.0 }

paths:
  /tickets/{id}:
    get:
      operationId: getTicket
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The ticket.
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: { type: string }
                  subject: { type: string }
