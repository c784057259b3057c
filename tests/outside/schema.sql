CREATE TABLE invoices (number text PRIMARY KEY);
CREATE TABLE bookings (number text NOT NULL, tenant text NOT NULL, issued_at timestamptz NOT NULL, cause text NOT NULL);
