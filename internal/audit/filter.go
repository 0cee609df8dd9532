package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Filter selects records. Its zero value selects all.
type Filter struct {
	User, Queue, Class, Policy string
	Fingerprint, Signature     string
	Outcome                    Outcome
	// Search is the id of a record, query, application, DAG or trace, or else a piece of a finished statement's text.
	Search string
	Since  time.Time
	// After is the Cursor of the record before the first that is wanted.
	After string
	// Limit keeps only the newest so many.
	Limit int
}

// Cursor is the record's place in the order of Store.Records.
func (r *Record) Cursor() string { return fmt.Sprintf("%d-%s", r.Started.UnixMicro(), r.ID) }

func parseCursor(cursor string) (started int64, id string, err error) {
	digits, id, _ := strings.Cut(cursor, "-")
	if started, err = strconv.ParseInt(digits, 10, 64); err != nil {
		err = fmt.Errorf("after must be the cursor that a page gave, not %q", cursor)
	}
	return started, asKey(id), err
}

// Check finds the mistakes that would otherwise select nothing.
func (f Filter) Check() (err error) {
	switch outcomes := StatementOutcomes(); {
	case f.Outcome != "" && !slices.Contains(outcomes, f.Outcome):
		err = fmt.Errorf("outcome must be one of %v, not %q", outcomes, f.Outcome)
	case f.Limit < 0:
		err = fmt.Errorf("limit must not be negative, but is %d", f.Limit)
	case f.After != "":
		_, _, err = parseCursor(f.After)
	}
	return err
}

// ParsePeriod reads a length of time such as 90m, 24h or 7d.
func ParsePeriod(text string) (time.Duration, error) {
	period, err := time.ParseDuration(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		period = time.Duration(days) * day
	}
	if err != nil || period <= 0 {
		return 0, fmt.Errorf("%q is not a period such as 90m, 24h or 7d", text)
	}
	return period, nil
}
