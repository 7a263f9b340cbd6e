openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://shop.test"}]
security: [{token: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
      responses:
        "200":
          description: The orders
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string, maxLength: 40}}]
    get:
      operationId: getOrder
      tags: [orders]
      responses:
        "200": {description: The order, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
    delete:
      operationId: deleteOrder
      tags: [orders]
      responses: {"204": {description: Gone}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Status: {type: string, enum: [open, paid]}
    Order:
      type: object
      required: [id, status, created, payment, lines]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        note: {type: string}
        created: {type: string, format: date-time}
        payment: {$ref: "#/components/schemas/Payment"}
        lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
    Line:
      type: object
      required: [sku, quantity, price]
      properties: {sku: {type: string}, quantity: {type: integer}, price: {type: number}}
    Payment:
      oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Invoice"}]
      discriminator:
        propertyName: type
        mapping: {card: "#/components/schemas/Card", invoice: "#/components/schemas/Invoice"}
    Card: {type: object, required: [type, last4], properties: {type: {type: string}, last4: {type: string}}}
    Invoice: {type: object, required: [type, days], properties: {type: {type: string}, days: {type: integer}}}
