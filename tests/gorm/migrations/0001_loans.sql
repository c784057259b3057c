-- +goose Up
CREATE TABLE loans (id text PRIMARY KEY, tenant text NOT NULL, due timestamptz NOT NULL);

CREATE TABLE entries (
    id      bigserial PRIMARY KEY,
    loan_id text NOT NULL,
    tenant  text NOT NULL DEFAULT current_setting('app.tenant')
);
