package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder?with#signs%20")
	require.NoError(t, startJournal(t, dir).Save(rescue(1)))
	paths := []string{dir}
	for _, entry := range must(os.ReadDir(dir)) {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	require.Contains(t, paths, filepath.Join(dir, databaseFile+"-wal"))
	for _, path := range paths {
		assert.Zero(t, must(os.Stat(path)).Mode().Perm()&0o077, path)
	}
}

func TestWritesWaitForABrokenFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, databaseFile)
	require.NoError(t, os.WriteFile(path, []byte("this is no database, and is long enough to show it"), 0o600))
	journal := startJournal(t, dir)
	require.ErrorContains(t, journal.Save(rescue(1)), "not a database")
	require.NoError(t, os.Remove(path))
	eventually(t, func() bool { return journal.Err() == nil })
	eventually(t, func() bool { return ids(t, create(t, dir), Filter{}) == "a001" })
}

func TestTheLogShrinksAgain(t *testing.T) {
	dir := t.TempDir()
	store := create(t, dir)
	logSize := func() int64 { return must(os.Stat(filepath.Join(dir, databaseFile+"-wal"))).Size() }
	require.NoError(t, store.Save(t.Context(), rescue(1, func(r *Record) { r.Statement = strings.Repeat("x", 12<<20) })))
	require.Greater(t, logSize(), int64(12<<20))
	require.NoError(t, store.Save(t.Context(), rescue(2)))
	assert.LessOrEqual(t, logSize(), int64(8<<20))
}

func TestURLsMeanWhatTheyDoToLibpq(t *testing.T) {
	config, err := postgresConfig("postgresql://u:x,y@a:1,[::1]:2,c/d?sslmode=disable&gssencmode=prefer&keepalives=1&search_path=s")
	require.NoError(t, err)
	assert.Equal(t, "x,y", config.Password)
	assert.Equal(t, []*pgconn.FallbackConfig{{Host: "::1", Port: 2}, {Host: "c", Port: 5432}}, config.Fallbacks)
	assert.Equal(t, map[string]string{"application_name": "hivegate", "search_path": "s"}, config.RuntimeParams)
	assert.Equal(t, "h", must(postgresConfig("postgres://u:x,y@h/d")).Host)
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{
		"mysql://u:secret@h/d", "postgres://u:secret/x@h/d", "postgres://u:secret%@h/d", "postgres://u:secret@h:port/d",
		"postgres://u:secret@h/d?sslmode=maybe", "host=h password=secret", "postgres://u:a,secret/x@h/d", "postgres://u:secret@a:1,b:port/d",
	} {
		err := CheckURL(url)
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestPasswordFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(path, []byte("\ufeffp@ss word\r\n"), 0o600))
	assert.Equal(t, "p@ss word", must(postgresConfig("postgres://u@h/d?password_file="+path)).Password)
}

func TestParsePeriod(t *testing.T) {
	assert.Equal(t, 90*time.Minute, must(ParsePeriod("1h30m")))
	assert.Equal(t, 7*day, must(ParsePeriod("7d")))
	for _, text := range []string{"", "7", "0d", "-1h", "1.5d", "999999d"} {
		_, err := ParsePeriod(text)
		assert.ErrorContains(t, err, "is not a period", text)
	}
}
