package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// conditions are the parts of a WHERE clause.
type conditions struct {
	sql  []string
	args []any
}

// add puts a placeholder for each %s.
func (c *conditions) add(format string, values ...any) {
	placeholders := make([]any, len(values))
	for i, value := range values {
		c.args = append(c.args, value)
		placeholders[i] = fmt.Sprintf("$%d", len(c.args))
	}
	c.sql = append(c.sql, fmt.Sprintf(format, placeholders...))
}

func (c *conditions) String() string { return cmp.Or(strings.Join(c.sql, " AND "), "TRUE") }

// addFields adds all but the search. If a fingerprint or an id narrows the records down,
// it appends an empty string to the other columns, which keeps the database from choosing their indexes.
func (c *conditions) addFields(f Filter, narrowed bool) {
	for _, match := range [][2]string{
		{"user_name", f.User}, {"queue", f.Queue}, {"class", f.Class}, {"policy", f.Policy}, {"outcome", string(f.Outcome)},
		{"signature <> '' AND signature", f.Signature},
	} {
		if column, value := match[0], asKey(match[1]); value != "" && narrowed {
			c.add(column+" || '' = %s", value)
		} else if value != "" {
			c.add(column+" = %s", value)
		}
	}
	if f.Fingerprint != "" {
		c.add("fingerprint = %s", asKey(f.Fingerprint))
	}
	if !f.Since.IsZero() {
		c.add("started >= %s", f.Since.UnixMicro())
	}
}

// where selects all of a filter's records, whatever its limit.
func (s *Store) where(ctx context.Context, f Filter) (*conditions, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	where := &conditions{}
	if f.Search = strings.TrimSpace(f.Search); f.Search != "" {
		return where, s.addSearch(ctx, where, f)
	}
	where.addFields(f, f.Fingerprint != "")
	return where, nil
}

// fewFingerprints is how many are quicker to look up one by one than to watch for among the newest records.
const fewFingerprints = 50

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// addSearch looks for text among the distinct statements, which are far fewer than the records.
func (s *Store) addSearch(ctx context.Context, where *conditions, f Filter) error {
	const (
		byAlias = `SELECT statement FROM aliases WHERE alias = %s`
		byWords = `SELECT name FROM repeats WHERE dimension = 'fingerprint' AND words LIKE %s ESCAPE '\'`
	)
	ids, err := Collect(scanRows(ctx, s.db, scanText, fmt.Sprintf(byAlias+" LIMIT 1", "$1"), asKey(f.Search)))
	if err != nil || len(ids) > 0 {
		where.add("id IN ("+byAlias+")", asKey(f.Search))
		where.addFields(f, true)
		return err
	}
	// Text that is in most statements would take every record to rule out, where the fields alone take few.
	fields := &conditions{}
	fields.addFields(f, f.Fingerprint != "")
	if ids, err = Collect(scanRows(ctx, s.db, scanText, "SELECT id FROM statements WHERE "+fields.String()+" LIMIT 1", fields.args...)); len(ids) == 0 {
		where.add("FALSE")
		return err
	}
	pattern := "%" + likeEscaper.Replace(asWords(beginning(f.Search))) + "%"
	selected := &conditions{sql: []string{"fingerprint = name"}, args: []any{pattern}}
	selected.addFields(f, true)
	names, err := Collect(scanRows(ctx, s.db, scanText,
		fmt.Sprintf(byWords+" AND EXISTS (SELECT 1 FROM statements WHERE %s) LIMIT %d", "$1", selected, fewFingerprints+1), selected.args...))
	if len(names) > fewFingerprints {
		where.add("fingerprint || '' IN ("+byWords+")", pattern)
		where.addFields(f, false)
		return err
	}
	values := []any{"no fingerprint"}
	for _, name := range names {
		values = append(values, *name)
	}
	where.add("fingerprint IN (%s"+strings.Repeat(", %s", len(names))+")", values...)
	where.addFields(f, true)
	return err
}

// beginning cuts a long search short, between two letters.
func beginning(text string) string {
	for end := range text {
		if end >= MaxKeyBytes {
			return text[:end]
		}
	}
	return text
}

// maxWordsBytes bounds how much of a statement can be searched.
const maxWordsBytes = 2048

func asWords(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(asText(text[:min(len(text), maxWordsBytes)]))), " ")
}
