package audit

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/hivegate/hivegate/classifier"
)

// asJSON encodes at once, so that the caller may go on changing the value. An error surfaces as a NULL.
func asJSON(value any) sql.NullString {
	encoded, err := json.Marshal(value)
	return sql.NullString{String: string(encoded), Valid: err == nil}
}

// MaxKeyBytes keeps a row of keys within what PostgreSQL can index.
const MaxKeyBytes = 256

// asKey makes a name fit for an indexed column. One that PostgreSQL refused would block every later write.
func asKey(text string) string { return asText(text[:min(len(text), MaxKeyBytes)]) }

func asText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}

// encodeRecord leaves out what decodeRecord can put back: the facts' copy of the diagnosis, and the root cause,
// which ends the chain. Stack frames are most of a record, and would otherwise be in it four times.
func encodeRecord(r *Record) sql.NullString {
	lean := *r
	lean.Attempts = slices.Clone(r.Attempts)
	for i, attempt := range lean.Attempts {
		if attempt.Diagnosis == nil {
			continue
		}
		diagnosis := *attempt.Diagnosis
		if attempt.Facts != nil && reflect.DeepEqual(attempt.Facts.Failure, diagnosis) {
			facts := *attempt.Facts
			facts.Failure = classifier.Diagnosis{}
			lean.Attempts[i].Facts = &facts
		}
		if n := len(diagnosis.Chain); n > 0 && reflect.DeepEqual(diagnosis.Root, diagnosis.Chain[n-1]) {
			diagnosis.Root = classifier.Exception{}
		}
		lean.Attempts[i].Diagnosis = &diagnosis
	}
	return asJSON(lean)
}

func decodeRecord(encoded []byte, r *Record) error {
	if err := json.Unmarshal(encoded, r); err != nil {
		return err
	}
	for _, attempt := range r.Attempts {
		d := attempt.Diagnosis
		if d == nil {
			continue
		}
		if n := len(d.Chain); n > 0 && reflect.ValueOf(d.Root).IsZero() {
			d.Root = d.Chain[n-1]
		}
		if attempt.Facts != nil && attempt.Facts.Failure.Class == "" {
			attempt.Facts.Failure = *d
		}
	}
	return nil
}
