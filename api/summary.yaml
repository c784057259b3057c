openapi: 3.0.3
info:
  title: Summary API
  version: "1"
  description: Summaries follow orders after a short delay. Answers may gain fields.
servers: [{url: "http://127.0.0.1:8082"}]
security: [{}, {token: []}]
paths:
  /summaries:
    get:
      operationId: listSummaries
      summary: List summaries, newest first.
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SummaryPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /summaries/{order_id}:
    get:
      operationId: getSummary
      summary: Read a summary.
      parameters: [{name: order_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The summary., content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /stats:
    get:
      operationId: getStats
      summary: Add up the orders by currency and state.
      responses:
        "200": {description: The totals., content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}}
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
    Summary:
      type: object
      required: [order_id, status, version, currency, total_amount, item_count, history]
      properties:
        order_id: {type: string}
        status: {type: string, enum: [created, paid, shipped, delivered, cancelled]}
        version: {type: integer, format: int64}
        currency: {type: string}
        total_amount: {type: integer, format: int64}
        item_count: {type: integer, format: int64}
        history: {type: array, items: {$ref: "#/components/schemas/Handled"}}
    Handled:
      description: One for each message handled, stale ones too.
      type: object
      required: [version, status, message_id]
      properties:
        version: {type: integer, format: int64}
        status: {type: string, enum: [created, paid, shipped, delivered, cancelled]}
        message_id: {type: string}
    SummaryPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        next_cursor: {type: string, nullable: true}
    Stats:
      type: object
      required: [totals]
      properties:
        totals: {type: array, items: {$ref: "#/components/schemas/Total"}}
    Total:
      type: object
      required: [currency, status, orders, total_amount]
      properties:
        currency: {type: string}
        status: {type: string, enum: [created, paid, shipped, delivered, cancelled]}
        orders: {type: integer, format: int64}
        total_amount: {type: number, description: A whole number of minor units. It can pass 64 bits.}
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
