package audit

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
)

// scanRows yields what scan makes of each row. An error ends the sequence.
func scanRows[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			value := new(T)
			if err = scan(rows, value); !yield(value, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func scanJSON[T any](rows *sql.Rows, into *T) error {
	var encoded sql.RawBytes
	if err := rows.Scan(&encoded); err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

func scanRecord(rows *sql.Rows, into *Record) error {
	var encoded sql.RawBytes
	if err := rows.Scan(&encoded); err != nil {
		return err
	}
	return decodeRecord(encoded, into)
}

func scanText(rows *sql.Rows, into *string) error { return rows.Scan(into) }

// Collect reads a whole sequence.
func Collect[T any](sequence iter.Seq2[*T, error]) ([]*T, error) {
	all := []*T{}
	for value, err := range sequence {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
