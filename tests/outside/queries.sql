-- name: InsertInvoice :exec
INSERT INTO invoices (number) VALUES ($1);

-- name: Book :exec
INSERT INTO bookings (number, tenant, issued_at, cause) VALUES ($1, $2, $3, $4);
