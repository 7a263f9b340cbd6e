openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      summary: List orders
      parameters:
        - { name: "ids[]", in: query, schema: { type: array, items: { type: integer } } }
        - { name: $filter, in: query, schema: { type: string } }
        - { name: filter, in: query, schema: { type: string } }
      responses:
        "200":
          description: Orders
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Order" } } } }
    post:
      operationId: createOrder
      tags: [orders]
      summary: Create an order
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
      responses:
        "200": { description: Done }
  /orders/{id}:
    delete:
      operationId: deleteOrder
      tags: [orders]
      summary: Delete an order
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses:
        "204": { description: Done }
components:
  schemas:
    Order:
      type: object
      properties:
        id: { type: integer }
        note: { type: string }
        line-items:
          type: array
          items:
            oneOf:
              - type: object
                required: [kind]
                properties: { kind: { const: book }, unit-price: { type: integer, minimum: 1 } }
              - type: object
                required: [kind]
                properties: { kind: { const: gift }, unit_price: { type: integer } }
        parent: { $ref: "#/components/schemas/Order" }
