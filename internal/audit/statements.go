package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/hivegate/hivegate/policy"
)

// ErrNotFound means that no record has the id.
var ErrNotFound = errors.New("no audit record")

// Save writes records, replacing earlier states of them.
func (s *Store) Save(ctx context.Context, records ...*Record) error {
	changes := make([]change, len(records))
	for i, record := range records {
		changes[i] = saveRecord(record)
	}
	return s.commit(ctx, changes...)
}

// saveRecord takes all that it needs of r at once, so that the caller may go on changing it.
func saveRecord(r *Record) change {
	id, encoded, share, aliases := r.ID, encodeRecord(r), shareOf(r), r.aliases()
	columns := []any{
		id, r.Started.UnixMicro(), string(r.Outcome), asKey(r.User), asKey(r.Queue), asKey(string(r.Class())),
		asKey(r.Policy()), r.Fingerprint, r.Signature(), encoded,
	}
	return func(ctx context.Context, tx *transaction) error {
		earlier, size, err := tx.stored(ctx, id)
		if err != nil {
			return err
		}
		if earlier != nil {
			tx.count(shareOf(earlier), -1)
		}
		tx.count(share, 1)
		tx.bytes += int64(len(encoded.String)) - size
		for _, alias := range aliases {
			if err := tx.exec(ctx, `INSERT INTO aliases VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, asKey(alias)); err != nil {
				return err
			}
		}
		return tx.exec(ctx, `INSERT INTO statements (id, started, outcome, user_name, queue, class, policy, fingerprint, signature, record, gateway)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, queue = excluded.queue,
			class = excluded.class, policy = excluded.policy, signature = excluded.signature, record = excluded.record`, append(columns, tx.gateway)...)
	}
}

// stored returns nil if there is no such record.
func (tx *transaction) stored(ctx context.Context, id string) (record *Record, size int64, err error) {
	var encoded []byte
	if err = tx.QueryRowContext(ctx, `SELECT record FROM statements WHERE id = $1`, id).Scan(&encoded); err == nil {
		record = &Record{}
		err = decodeRecord(encoded, record)
	} else if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return record, int64(len(encoded)), err
}

func savePolicy(p *policy.Policy) change {
	// What is withheld from a revision's text can grow.
	return exec(`INSERT INTO policy_revisions AS p VALUES ($1, $2, $3) ON CONFLICT (revision) DO UPDATE SET source = excluded.source
		WHERE p.source <> excluded.source`, p.Revision, p.Name, asText(p.Source))
}

// PolicySource returns a policy's text at a revision, which is empty unless that revision has retried something.
func (s *Store) PolicySource(ctx context.Context, revision string) (source string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(source), '') FROM policy_revisions WHERE revision = $1`, revision).Scan(&source)
	return source, err
}

// Get returns one record by its id, or by a beginning that only its id has. An empty id means the newest.
func (s *Store) Get(ctx context.Context, id string) (*Record, error) {
	records := s.Records(ctx, Filter{Limit: 1})
	if prefix := strings.ToLower(asKey(id)); id != "" {
		records = scanRows(ctx, s.db, scanRecord,
			`SELECT record FROM statements WHERE id >= $1 AND id < $2 AND substr(id, 1, length($1)) = $1 LIMIT 2`, prefix, prefix+"g")
	}
	switch found, err := Collect(records); {
	case err != nil:
		return nil, err
	case len(found) > 1:
		return nil, fmt.Errorf("%w has exactly the id %q, and several start with it: give more of it", ErrNotFound, id)
	case len(found) == 0 && id == "":
		return nil, fmt.Errorf("%w has been written yet", ErrNotFound)
	case len(found) == 0:
		return nil, fmt.Errorf("%w has the id %q", ErrNotFound, id)
	default:
		return found[0], nil
	}
}
