// Package store is the SQL of the workflows' tables, as sqlc has written it.
package store
