package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	maxConnections = 4
	// migrationLock is "hivegate" in ASCII.
	migrationLock = 0x6869766567617465
)

// Whatever the server's defaults, writers must queue rather than fail, and a commit must be durable. The timeout
// frees the other gateways from one that freezes, or is cut off, in the middle of a write.
var postgres = dialect{
	name: goose.DialectPostgres, now: "extract(epoch FROM now())::bigint",
	begin: `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = '10s';
		SELECT set_config('synchronous_commit', 'on', TRUE) WHERE current_setting('synchronous_commit') = 'off'`,
}

func openPostgres(ctx context.Context, location string, create bool) (*Store, error) {
	config, err := postgresConfig(location)
	if err != nil {
		return nil, err
	}
	store := &Store{db: stdlib.OpenDB(*config), dialect: postgres}
	store.db.SetMaxOpenConns(maxConnections)
	if err := store.preparePostgres(ctx, create); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the audit in database %s at %s: %w", config.Database, config.Host, err), store.Close())
	}
	return store, nil
}

// preparePostgres takes the lock only to migrate, since a process that froze with it would keep all others out.
func (s *Store) preparePostgres(ctx context.Context, create bool) error {
	var exists bool
	if err := s.db.QueryRowContext(ctx, `SELECT to_regclass($1) IS NOT NULL`, versionTable).Scan(&exists); err != nil {
		return err
	}
	if exists {
		if current, err := s.upToDate(ctx); current || err != nil {
			return err
		}
	} else if !create {
		return fmt.Errorf("%w there yet", ErrNoAudit)
	}
	// This transaction only holds the lock that lets one process at a time migrate.
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It changed nothing.
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	return s.migrate(ctx)
}
