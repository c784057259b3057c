#!/bin/sh
# Creates a database and an owning role for each service named in the arguments, if they are missing.
set -eu
for service; do
	psql --quiet --set ON_ERROR_STOP=1 --set name="orderflow_$(echo "$service" | tr - _)" <<'SQL'
SELECT format('CREATE ROLE %I LOGIN PASSWORD %L', :'name', :'name') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'name') \gexec
SELECT format('CREATE DATABASE %1$I OWNER %1$I', :'name') WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec
REVOKE ALL ON DATABASE :"name" FROM PUBLIC;
SQL
done
