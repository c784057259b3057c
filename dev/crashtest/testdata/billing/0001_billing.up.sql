CREATE TABLE invoices (id text PRIMARY KEY, token text);
CREATE TABLE receipts (invoice text NOT NULL);
