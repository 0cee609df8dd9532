package audit

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

const versionTable = "hivegate_format"

//go:embed migrations/*.sql
var migrationFiles embed.FS

func (s *Store) migrations() (*goose.Provider, error) {
	files, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(s.name, s.db, files, goose.WithTableName(versionTable))
}

// upToDate refuses a format that is later than the last known. It makes versionTable if there is none.
func (s *Store) upToDate(ctx context.Context) (bool, error) {
	provider, err := s.migrations()
	if err != nil {
		return false, err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("a later hivegate wrote it, in format %d; this one knows formats up to %d", current, known)
	}
	return current == known, err
}

// migrate needs a lock that keeps other processes from doing the same.
func (s *Store) migrate(ctx context.Context) error {
	if current, err := s.upToDate(ctx); current || err != nil {
		return err
	}
	provider, err := s.migrations()
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}
