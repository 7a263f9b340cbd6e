openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: /api}]
security: [{token: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      summary: List orders
      parameters: [{name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}]
      responses:
        "200":
          description: The orders
          headers: {Link: {schema: {type: string}}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
    post:
      operationId: createOrder
      tags: [orders]
      summary: Place an order
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses:
        "201": {description: The order, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    get:
      operationId: getOrder
      tags: [orders]
      responses:
        "200": {description: The order, content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
    delete:
      operationId: deleteOrder
      tags: [orders]
      responses:
        "204": {description: Gone}
        "409": {description: It is paid, content: {application/json: {schema: {type: object, properties: {receipt: {type: string}}}}}}
  /updates:
    get:
      operationId: watchOrders
      tags: [orders]
      responses:
        "200": {description: Each change, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Order"}}}}
  /me:
    get:
      operationId: getAccount
      tags: [account]
      parameters: [{name: session, in: cookie, required: true, schema: {type: string}}]
      responses: {"200": {description: The customer's name, content: {application/json: {schema: {type: string}}}}}
  /logo:
    get:
      operationId: downloadLogo
      tags: [logo]
      responses: {"200": {description: The logo, content: {image/png: {schema: {type: string, format: binary}}}}}
    post:
      operationId: uploadLogo
      tags: [logo]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: {type: string, format: binary}, label: {type: string}}}
      responses: {"200": {description: Its name, content: {text/plain: {schema: {type: string}}}}}
x-webhooks:
  order.paid:
    post:
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [order], properties: {order: {$ref: "#/components/schemas/Order"}}}
      responses: {"200": {description: Taken}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Status: {type: string, enum: [open, paid]}
    Order:
      type: object
      required: [id, payment]
      properties:
        id: {type: integer, format: int64, readOnly: true}
        status: {$ref: "#/components/schemas/Status"}
        payment: {$ref: "#/components/schemas/Payment"}
        note: {type: string, nullable: true, maxLength: 80}
    Payment:
      oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Invoice"}]
      discriminator:
        propertyName: type
        mapping: {card: "#/components/schemas/Card", invoice: "#/components/schemas/Invoice"}
    Card: {type: object, required: [type, last4], properties: {type: {type: string}, last4: {type: string}}}
    Invoice: {type: object, required: [type, days], properties: {type: {type: string}, days: {type: integer}}}
