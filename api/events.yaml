asyncapi: 3.0.0
info:
  title: Order events
  version: "1"
  description: >-
    Delivery is at least once and in no promised order. Deduplicate by the AMQP message_id, and let the
    order's version decide which event is newer. Ignore fields you do not know.
defaultContentType: application/json
servers:
  local: {host: "127.0.0.1:5672", protocol: amqp, protocolVersion: 0.9.1}
channels:
  created:
    address: order.created
    messages: {created: {$ref: "#/components/messages/OrderCreated"}}
    bindings: {$ref: "#/components/channelBindings/order"}
  updated:
    address: order.updated
    messages: {updated: {$ref: "#/components/messages/OrderUpdated"}}
    bindings: {$ref: "#/components/channelBindings/order"}
operations:
  publishCreated:
    action: send
    channel: {$ref: "#/channels/created"}
    bindings: {amqp: {deliveryMode: 2, mandatory: true, timestamp: true}}
  publishUpdated:
    action: send
    channel: {$ref: "#/channels/updated"}
    bindings: {amqp: {deliveryMode: 2, mandatory: true, timestamp: true}}
components:
  channelBindings:
    order:
      amqp: {is: routingKey, exchange: {name: order, type: topic, durable: true, autoDelete: false}}
  messages:
    OrderCreated:
      name: order.created
      summary: An order was placed.
      headers: {$ref: "#/components/schemas/Headers"}
      payload: {$ref: "order.yaml#/components/schemas/Order"}
      bindings: {amqp: {messageType: order.created}}
    OrderUpdated:
      name: order.updated
      summary: An order's state, items or address changed. The body is the whole order after the change.
      headers: {$ref: "#/components/schemas/Headers"}
      payload: {$ref: "order.yaml#/components/schemas/Order"}
      bindings: {amqp: {messageType: order.updated}}
  schemas:
    Headers:
      type: object
      required: [causation_id, schema_version, traceparent, ce-id, ce-type, ce-source, ce-subject, ce-time, ce-specversion]
      properties:
        causation_id: {type: string, description: "The id of the message that led to this one, or else the correlation id."}
        schema_version: {type: string, enum: ["1"]}
        traceparent: {type: string, pattern: "^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$"}
        tracestate: {type: string}
        ce-id: {type: string, description: The same as message_id.}
        ce-type: {type: string, enum: [order.created, order.updated]}
        ce-source: {type: string, enum: [order]}
        ce-subject: {type: string, description: The order's id.}
        ce-time: {type: string, format: date-time}
        ce-specversion: {type: string, enum: ["1.0"]}
        sequence: {type: string, description: "The order's version."}
        aggregate_began: {type: string, format: date-time, description: "The order's created_at."}
