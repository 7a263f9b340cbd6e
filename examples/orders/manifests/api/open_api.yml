openapi: 3.1.0
info:
  title: Orders
  version: 1.0.0

paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - name: status
          in: query
          description: List only the orders with this status.
          schema: { $ref: "#/components/schemas/Status" }
      responses:
        "200":
          description: The orders.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Order" }
    post:
      operationId: createOrder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [sku, quantity]
              properties:
                sku: { type: string, minLength: 1, description: The product to order. }
                quantity: { type: integer, minimum: 1, maximum: 100 }
                note: { type: string, description: A message for whoever packs the order. }
      responses:
        "201": { $ref: "#/components/responses/Order" }

  /orders/{order_id}:
    get:
      operationId: getOrder
      parameters:
        - $ref: "#/components/parameters/OrderID"
      responses:
        "200": { $ref: "#/components/responses/Order" }
        "404": { description: There is no such order. }

  /orders/{order_id}/cancel:
    post:
      operationId: cancelOrder
      parameters:
        - $ref: "#/components/parameters/OrderID"
      responses:
        "200": { $ref: "#/components/responses/Order" }
        "404": { description: There is no such order. }

components:
  parameters:
    OrderID:
      name: order_id
      in: path
      required: true
      schema: { type: string }

  responses:
    Order:
      description: The order as it now stands.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Order" }

  schemas:
    Order:
      type: object
      description: A customer's order for some quantity of one product.
      required: [id, sku, quantity, status]
      properties:
        id: { type: string }
        sku: { type: string }
        quantity: { type: integer }
        note: { type: string }
        status: { $ref: "#/components/schemas/Status" }
    Status:
      type: string
      enum: [open, cancelled]
