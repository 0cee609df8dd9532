package audit

import (
	"context"
	"database/sql"
	"errors"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
)

// ErrNoAudit means that no gateway has used the location.
var ErrNoAudit = errors.New("there is no audit")

// A Store is the audit's database. Several processes may use one at once.
type Store struct {
	db *sql.DB
	dialect
	// gateway names the writer of records and fixes, if that is a Journal.
	gateway string
	// alive is SQLite's lock on gatewaysLock.
	alive *flock.Flock
}

// A dialect is the little SQL in which the databases differ.
type dialect struct {
	name goose.Dialect
	// now is the database's time in Unix seconds, and begin is run at the start of each transaction.
	now, begin string
	// prepares is off for PostgreSQL, where a statement would outlive its transaction, and a pooler's connection does not.
	prepares bool
}

// Create opens the audit at a folder or a postgres:// URL for a gateway, and makes it if there is none.
func Create(ctx context.Context, location string) (*Store, error) { return open(ctx, location, true) }

// Open opens an existing audit, whether or not a gateway is using it.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := open(ctx, location, false)
	if err == nil {
		if err = s.markInterrupted(ctx, false); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, err
}

func open(ctx context.Context, location string, create bool) (*Store, error) {
	if IsURL(location) {
		return openPostgres(ctx, location, create)
	}
	return openSQLite(ctx, location, create)
}

// Close releases the database.
func (s *Store) Close() error {
	err := s.db.Close()
	if s.alive != nil {
		err = errors.Join(err, s.alive.Close())
	}
	return err
}
