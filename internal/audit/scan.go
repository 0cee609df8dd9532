package audit

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"slices"
)

const (
	// scanBatch is large because a search for text is repeated for each page.
	scanBatch = 1024
	// pagesAhead bounds the memory of a scan.
	pagesAhead = 8
)

// An encodedRecord is a record as it is stored, with its place in the order.
type encodedRecord struct {
	started int64
	id      string
	text    []byte
}

// pages yields the selected records, newest first. No query stays open while the caller works: one that did would
// keep SQLite from reusing its log, and PostgreSQL from removing dead rows.
func (s *Store) pages(ctx context.Context, filter Filter) iter.Seq2[[]*encodedRecord, error] {
	scan := func(rows *sql.Rows, r *encodedRecord) error { return rows.Scan(&r.started, &r.id, &r.text) }
	return func(yield func([]*encodedRecord, error) bool) {
		selected, err := s.where(ctx, filter)
		if err != nil {
			yield(nil, err)
			return
		}
		var last *encodedRecord
		if filter.After != "" {
			last = &encodedRecord{}
			last.started, last.id, _ = parseCursor(filter.After) // Check has passed it.
		}
		for left := cmp.Or(filter.Limit, math.MaxInt); left > 0; left -= scanBatch {
			where := &conditions{slices.Clone(selected.sql), slices.Clone(selected.args)}
			if last != nil {
				where.add("(started, id) < (%s, %s)", last.started, last.id)
			}
			page, err := Collect(scanRows(ctx, s.db, scan, fmt.Sprintf(
				"SELECT started, id, record FROM statements WHERE %s ORDER BY started DESC, id DESC LIMIT %d", where, min(left, scanBatch)), where.args...))
			if !yield(page, err) || len(page) < scanBatch {
				return
			}
			last = page[len(page)-1]
		}
	}
}

// Records yields the selected records, newest first. An error ends the sequence.
func (s *Store) Records(ctx context.Context, filter Filter) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for page, err := range s.pages(ctx, filter) {
			if err != nil {
				yield(nil, err)
			}
			for _, encoded := range page {
				record := &Record{}
				if err := decodeRecord(encoded.text, record); !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}

// Scan calls visit with each selected record, newest first. It decodes on several cores, and so suits the whole audit.
func (s *Store) Scan(ctx context.Context, filter Filter, visit func(*Record)) (err error) {
	type decoded struct {
		records []Record
		err     error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan chan decoded, pagesAhead)
	go func() {
		defer close(batches)
		for page, err := range s.pages(ctx, filter) {
			done := make(chan decoded, 1)
			batches <- done
			go func() {
				records := make([]Record, len(page))
				for i, encoded := range page {
					err = cmp.Or(err, decodeRecord(encoded.text, &records[i]))
				}
				done <- decoded{records, err}
			}()
		}
	}()
	for done := range batches {
		batch := <-done
		if err = cmp.Or(err, batch.err); err != nil {
			cancel()
			continue
		}
		for i := range batch.records {
			visit(&batch.records[i])
		}
	}
	return err
}
