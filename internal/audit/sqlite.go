package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // Registers the driver.
)

const (
	databaseFile = "audit.db"
	// Every gateway holds a shared lock on this file, so whoever can lock it alone knows that none is alive.
	gatewaysLock = "gateways.lock"
	// openingLock lets one process at a time migrate, and test gatewaysLock.
	openingLock = "opening.lock"
)

var sqlite = dialect{name: goose.DialectSQLite3, now: "unixepoch()", prepares: true}

func openSQLite(ctx context.Context, dir string, create bool) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseFile))
	if err != nil {
		return nil, err
	}
	if create {
		err = createPrivately(path)
	} else if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) {
		err = fmt.Errorf("%w in %s: give the gateway's --data folder", ErrNoAudit, dir)
	}
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(2000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=journal_size_limit(8388608)"} // Otherwise the log keeps the size that it reached during a backup.
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	store := &Store{db: db, dialect: sqlite, alive: flock.New(filepath.Join(dir, gatewaysLock))}
	if err := store.prepareSQLite(ctx, dir, create); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the audit %s: %w", path, err), store.Close())
	}
	return store, nil
}

// createPrivately relies on SQLite giving its other files the database's permissions. It opens only a new
// file, since closing an existing one would release the locks that SQLite holds on it for this process.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) prepareSQLite(ctx context.Context, dir string, asGateway bool) error {
	opening := flock.New(filepath.Join(dir, openingLock))
	if _, err := opening.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer opening.Close()
	if err := s.migrate(ctx); err != nil {
		return err
	}
	alone, err := s.alive.TryLock()
	if alone {
		err = errors.Join(s.markInterrupted(ctx, true), s.alive.Unlock())
	}
	if err != nil || !asGateway {
		return err
	}
	return s.alive.RLock()
}
