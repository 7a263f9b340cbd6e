# The test joins the two reads into one action, as a manifest can.
openapi: 3.1.0
info: {title: Bound, version: "1"}
paths:
  /orders:
    post: {operationId: createOrder, tags: [orders], responses: {"204": {description: Done}}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getOrder, tags: [orders]}
    delete: {operationId: deleteOrder, tags: [orders], responses: {"204": {description: Done}}}
  /numbers/{number}:
    parameters: [{name: number, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getOrderByNumber, tags: [orders]}
