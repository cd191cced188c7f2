openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      operationId: listOrders
      responses:
        200:
          description: Every order.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
  /refunds:
    get:
      operationId: listRefunds
      parameters:
        - {name: order_id, in: query, schema: {type: string}}
      responses:
        200:
          description: The refunds of one order, or of all.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Refund"}}
    post:
      operationId: createRefund
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Refund"}
      responses:
        201:
          description: The new refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
components:
  schemas:
    Order:
      type: object
      required: [id, cents, status]
      properties:
        id: {type: string}
        cents: {type: integer}
        status: {type: string, enum: [paid, returned]}
    Refund:
      type: object
      required: [id, order_id, cents]
      properties:
        id: {type: string, readOnly: true}
        order_id: {type: string}
        cents: {type: integer}
