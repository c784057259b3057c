openapi: 3.0.3
info:
  title: Notification API
  version: "1"
  description: There is one confirmation email for each order. Answers may gain fields.
servers: [{url: "http://127.0.0.1:8081"}]
security: [{}, {token: []}]
paths:
  /notifications:
    get:
      operationId: listNotifications
      summary: List notifications, newest first.
      parameters: [{name: order_id, in: query, allowEmptyValue: true, schema: {type: string}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/NotificationPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "API_TOKEN, when the service has one."}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    cursor: {name: cursor, in: query, allowEmptyValue: true, description: The next_cursor of the page before., schema: {type: string}}
  responses:
    Problem:
      description: A refusal that names its cause. 503 means that the database is unavailable.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Notification:
      type: object
      required: [id, order_id, status, attempts]
      properties:
        id: {type: string}
        order_id: {type: string}
        status: {type: string, enum: [pending, sending, sent, failed]}
        attempts: {type: integer, format: int64}
        last_error: {type: string}
    NotificationPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Notification"}}
        next_cursor: {type: string, nullable: true}
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
