openapi: 3.1.0
info: { title: Shop, version: "1" }
security: [{ key: [] }]
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      responses: &list
        "200": { description: A page., content: { application/json: { schema: { type: array, items: { type: integer } } } } }
    post:
      operationId: createOrder
      tags: [orders]
      summary: Place an order
      requestBody:
        content: { application/json: { schema: { type: object, properties: { item: { type: string }, count: { type: integer } } } } }
      responses: &any
        "200": { description: Done., content: { application/json: { schema: {} } } }
  /orders/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get: { operationId: getOrder, tags: [orders], responses: *any }
    delete: { operationId: deleteOrder, tags: [orders], responses: *any }
  /invoices:
    get:
      operationId: listInvoices
      tags: [invoices]
      x-ms-pageable: { nextLinkName: next }
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { type: object, properties: { value: { type: array, items: { type: integer } }, next: { type: string } } }
  /prices:
    get:
      operationId: watchPrices
      tags: [prices]
      responses:
        "200": { description: Changes., content: { text/event-stream: { schema: { type: integer } } } }
  /photos:
    post:
      operationId: addPhoto
      tags: [photos]
      requestBody:
        content: { multipart/form-data: { schema: { type: object, properties: { photo: { type: string, format: binary } } } } }
      responses: *any
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
