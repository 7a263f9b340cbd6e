openapi: 3.1.0
info: { title: Bank, version: "1" }
paths:
  /accounts/{id}:
    parameters: &id [{ name: id, in: path, required: true, schema: { type: string } }]
    get:
      operationId: getAccount
      tags: [accounts]
      parameters: [{ name: amount, in: query, schema: { type: number } }]
      responses: &any
        "200": { description: Done., content: { application/json: { schema: {} } } }
    delete: { operationId: deleteAccount, tags: [accounts], responses: *any }
  /accounts/{id}/payments:
    parameters: *id
    post:
      operationId: createPayment
      tags: [payments]
      requestBody:
        content: { application/json: { schema: { type: object, properties: { amount: { type: [number, string, "null"] } } } } }
      responses: *any
  /batches:
    post:
      operationId: createBatch
      tags: [batches]
      requestBody:
        content: { application/json: { schema: { type: array, items: { type: object, properties: { amount: { type: number } } } } } }
      responses: *any
