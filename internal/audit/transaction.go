package audit

import (
	"context"
	"database/sql"
)

// A transaction gathers the sums that its changes affect, and writes each once.
type transaction struct {
	*sql.Tx
	gateway  string
	version  int64
	bytes    int64
	tallies  map[tallyKey]Totals
	repeats  map[repeatKey]repeatChange
	prepared map[string]*sql.Stmt // Nil if the dialect does not prepare.
}

// A change is a piece of a transaction.
type change func(context.Context, *transaction) error

func exec(query string, args ...any) change {
	return func(ctx context.Context, tx *transaction) error { return tx.exec(ctx, query, args...) }
}

func (tx *transaction) exec(ctx context.Context, query string, args ...any) (err error) {
	if tx.prepared == nil {
		_, err = tx.ExecContext(ctx, query, args...)
		return err
	}
	if tx.prepared[query] == nil {
		if tx.prepared[query], err = tx.PrepareContext(ctx, query); err != nil { //nolint:sqlclosecheck // The transaction closes it.
			return err
		}
	}
	_, err = tx.prepared[query].ExecContext(ctx, args...)
	return err
}

// commit makes all of the changes durable, or none.
func (s *Store) commit(ctx context.Context, changes ...change) error {
	inner, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer inner.Rollback() //nolint:errcheck // It does nothing after a commit.
	tx := &transaction{Tx: inner, gateway: s.gateway, tallies: map[tallyKey]Totals{}, repeats: map[repeatKey]repeatChange{}}
	if s.prepares {
		tx.prepared = map[string]*sql.Stmt{}
	}
	if s.begin != "" {
		if _, err := tx.ExecContext(ctx, s.begin); err != nil {
			return err
		}
	}
	if err := tx.QueryRowContext(ctx, `UPDATE counters SET version = version + 1 RETURNING version`).Scan(&tx.version); err != nil {
		return err
	}
	for _, apply := range append(changes, writeTallies, writeRepeats, writeSize) {
		if err := apply(ctx, tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func writeSize(ctx context.Context, tx *transaction) error {
	if tx.bytes == 0 {
		return nil
	}
	return tx.exec(ctx, `UPDATE counters SET bytes = bytes + $1`, tx.bytes)
}
