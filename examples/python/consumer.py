"""Counts each order once, however often its order.created message is delivered."""
import json
import os
import time

import pika
import psycopg2

QUEUE = "order-counter-queue"

db = psycopg2.connect(os.environ["DATABASE_URL"])
with db, db.cursor() as sql:
    sql.execute("CREATE TABLE IF NOT EXISTS inbox (message_id text, queue text, PRIMARY KEY (message_id, queue))")
    sql.execute("CREATE TABLE IF NOT EXISTS totals (currency text PRIMARY KEY, orders bigint NOT NULL)")


def handle(message_id, body):
    with db, db.cursor() as sql:  # one transaction
        sql.execute("INSERT INTO inbox VALUES (%s, %s) ON CONFLICT DO NOTHING", (message_id, QUEUE))
        if sql.rowcount == 0:
            return  # a duplicate
        order = json.loads(body)
        sql.execute("INSERT INTO totals VALUES (%s, 1) ON CONFLICT (currency) DO UPDATE SET orders = totals.orders + 1",
                    (order["currency"],))


def on_message(channel, delivery, properties, body):
    try:
        if properties.type in ("order.created", None):  # an operator can send any event to any queue
            handle(properties.message_id, body)
    except (psycopg2.OperationalError, psycopg2.InterfaceError):
        time.sleep(1)
        raise  # The database is down. Exit, and the broker hands the message to the next process.
    except Exception as error:
        print("dead-lettering", ascii(properties.message_id), "after", type(error).__name__, flush=True)
        channel.basic_reject(delivery.delivery_tag, requeue=False)
    else:
        channel.basic_ack(delivery.delivery_tag)  # only after the commit


channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
channel.exchange_declare("order", "topic", durable=True, arguments={"alternate-exchange": "dlx"})
channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "classic", "x-dead-letter-exchange": "dlx"})
channel.queue_bind(QUEUE, "order", "order.created")
channel.basic_qos(prefetch_count=64)
channel.basic_consume(QUEUE, on_message)
channel.start_consuming()
